#include "archive/origin.hpp"

#include <algorithm>

#include "archive/layout.hpp"
#include "archive/restore.hpp"
#include "config/pretrained/pinning.hpp"
#include "config/yaml.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/messages.hpp"
#include "weights/model_files.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

Ancestry read_origin(const fs::path& file) {
  std::error_code absent;
  Ancestry ancestry;
  try {
    for (const auto& run : fs::exists(file, absent) ? parse_json<nlohmann::json>(read_file(file))
                                                    : nlohmann::json::array()) {
      const auto section = [&](const char* name) {
        return parse_yaml({file, run.at(name), file.parent_path()});
      };
      Ancestor& ancestor =
          ancestry.emplace_back(Ancestor{section("dataset"),
                                         section("split"),
                                         Encoding::from_json(run.at("encoding").dump(), file),
                                         {}});
      ancestor.record =
          DataRecord::from_json(run.value("schemas", ""), run.value("splits", ""), file);
      for (const auto& data : run.at("data")) {
        ancestor.files.push_back({data.at("option"), {}, data.at("sha256")});
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw file_error(file, 0, "it is damaged: " + json_cause(error), "copy the run again");
  }
  return ancestry;
}

}  // namespace

Ancestry ancestry_of(const fs::path& weights) {
  std::error_code absent;
  if (!fs::is_regular_file(weights, absent)) {
    return {};
  }
  const fs::path folder = fs::canonical(weights).parent_path();
  if (folder.parent_path().filename() == run_file::weights &&
      is_run_folder(folder.parent_path().parent_path())) {
    return read_origin(folder / run_file::origin);
  }
  const fs::path home = folder.filename() == run_file::checkpoints ? folder.parent_path() : folder;
  if (!is_run_folder(home) ||
      (home == folder && fs::canonical(weights).filename() != run_file::model)) {
    return {};
  }
  const Run run(home);
  const Value config = run.config();
  const auto section = [&config](const char* name) {
    return config.find(name) != nullptr ? *config.find(name) : Value::map();
  };
  const Value model = section("model");
  const Value* start = model.find("weights");
  Ancestry ancestry = start != nullptr
                          ? read_origin((home / start->text).parent_path() / run_file::origin)
                          : Ancestry();
  Ancestor& last = ancestry.emplace_back(
      Ancestor{section("dataset"), section("split"), run_encoding(run), {}, run_record(run)});
  for (const RecordedFile& file : run.info().provenance.data) {
    last.files.push_back({file.option, {}, file.sha256});
  }
  return ancestry;
}

Ancestry ancestry_of(const Experiment& experiment) {
  Ancestry ancestry;
  Value tree = experiment.tree;
  for (const Value* layer : base_layers(tree, {}, "run")) {
    const Value& from = *layer->find("from");
    try {
      std::ranges::move(ancestry_of(ModelFiles::open_run(from.text).require(run_file::model)),
                        std::back_inserter(ancestry));
    } catch (const InputError& error) {
      throw InputError(error.diagnostics()[0].message, error.diagnostics()[0].hint, from.place);
    }
  }
  std::ranges::move(ancestry_of(experiment.model.weights.text), std::back_inserter(ancestry));
  return ancestry;
}

std::string ancestry_json(const Ancestry& ancestry) {
  nlohmann::json runs = nlohmann::json::array();
  for (const Ancestor& ancestor : ancestry) {
    nlohmann::json data = nlohmann::json::array();
    for (const DataFile& file : ancestor.files) {
      data.push_back({{"option", file.option}, {"sha256", file.sha256}});
    }
    runs.push_back({{"dataset", to_flow_yaml(ancestor.dataset)},
                    {"split", to_flow_yaml(ancestor.split)},
                    {"data", data},
                    {"schemas", ancestor.record.schemas_json()},
                    {"splits", ancestor.record.splits_json()},
                    {"encoding", nlohmann::json::parse(ancestor.encoding.to_json())}});
  }
  return runs.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace netkiln
