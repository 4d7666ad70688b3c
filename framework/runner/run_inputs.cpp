#include "runner/run_inputs.hpp"

#include <algorithm>

#include "archive/bases.hpp"
#include "archive/kept_data.hpp"
#include "archive/layout.hpp"
#include "archive/origin.hpp"
#include "config/vars.hpp"
#include "config/yaml.hpp"
#include "loader/plugin_files.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

Index size_if_file(const fs::path& path) {
  std::error_code not_a_file;
  const auto bytes = fs::file_size(path, not_a_file);
  return not_a_file ? 0 : static_cast<Index>(bytes);
}

void copy_plugins(Value& plugins, const fs::path& folder, Provenance& provenance) {
  for (Value& entry : plugins.items) {
    const PluginFiles& plugin = loaded_plugin(entry.text);
    const fs::path copy =
        plugin.copy_to(folder / run_file::plugins / std::to_string(provenance.plugins.size()));
    entry.text = fs::absolute(copy).lexically_normal().lexically_relative(folder);
    provenance.plugins.push_back({"", entry.text, plugin.sha256});
  }
}

/// Copies every file that an option at or below `node` names, and points the option at the copy.
void copy_named_files(Value& node, const std::string& option, const fs::path& folder,
                      Provenance& provenance) {
  if (node.kind == Value::Kind::path && size_if_file(node.text) > 0) {
    const std::string bytes = read_file(node.text);
    node.text = fs::path(run_file::weights) / std::to_string(provenance.weights.size()) /
                folder_name_for(fs::path(node.text).filename().string());
    fs::create_directories((folder / node.text).parent_path());
    write_file(folder / node.text, bytes);
    provenance.weights.push_back(
        {option, node.text, sha256(bytes), static_cast<Index>(bytes.size())});
  }
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    const std::string key = node.is_map() ? node.items[i].key : std::to_string(i);
    copy_named_files(node.items[i], std::string(option).append(".").append(key), folder,
                     provenance);
  }
}

void record_data(const PreparedData& data, Provenance& provenance) {
  for (const DataFile& file : data.files) {
    fs::path path = fs::absolute(file.path);
    if (!path.has_filename()) {
      path = path.parent_path();
    }
    provenance.data.push_back(
        {file.option, path, file.sha256, size_if_file(path), std::ssize(file.names), file.table});
  }
}

/// Each copy lies where `pack --with-data` would put it, so every command finds it there.
void keep_passing_data(const std::vector<fs::path>& passing_data, const fs::path& folder,
                       Value& dataset, Provenance& provenance) {
  for (std::size_t i = 0; i < provenance.data.size(); ++i) {
    RecordedFile& file = provenance.data[i];
    Value* option = option_at(dataset, file.option);
    if (option != nullptr && std::ranges::count(passing_data, fs::path(file.path)) > 0) {
      option->text = packed_data_path(provenance, i);
      write_copy(std::exchange(file.path, option->text), folder / option->text);
    }
  }
}

}  // namespace

void write_run_inputs(const Setup& setup, const std::vector<fs::path>& passing_data,
                      const fs::path& folder, RunInfo& info) {
  Value tree = setup.experiment.tree;
  for (Value& section : tree.items) {
    if (section.key == "plugins") {
      copy_plugins(section, fs::canonical(folder), info.provenance);
    } else if (section.key != "dataset" && section.key != "logging" && section.key != "sweep") {
      copy_named_files(section, section.key, folder, info.provenance);
    }
  }
  if (!setup.data.ancestry.empty() && !setup.experiment.model.weights.empty()) {
    write_file(
        (folder / tree.find("model")->find("weights")->text).parent_path() / run_file::origin,
        ancestry_json(setup.data.ancestry));
  }
  info.provenance.bases = record_bases(tree);
  record_data(setup.data, info.provenance);
  keep_passing_data(passing_data, folder, *tree.find("dataset"), info.provenance);
  write_file(folder / run_file::config, to_yaml(as_written(tree)));
  write_file(folder / run_file::encoding, setup.network.encoding.to_json());
  const DataRecord& record = setup.data.record;
  if (!record.schemas.empty()) {
    write_file(folder / run_file::schema, record.schemas_json());
  }
  write_file(folder / run_file::split, record.splits_json());

  std::string hashes;
  for (const fs::path& name : visible_files(folder)) {
    if (*name.begin() != run_file::data) {
      hashes += info.files[name] = sha256_of_path(folder / name);
    }
  }
  for (const RecordedFile& file : info.provenance.data) {
    hashes += file.sha256;
  }
  for (const RecordedBase& base : info.provenance.bases) {
    hashes += base.sha256();
  }
  info.fingerprint = sha256(hashes);
}

}  // namespace netkiln
