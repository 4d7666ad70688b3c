#include "archive/restore.hpp"

#include <netkiln/dataset.hpp>

#include "archive/find_data.hpp"
#include "archive/layout.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

/// The value at a path such as "test_path" or "parts.0", or null.
Value* option_at(Value& node, const std::string& path) {
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    const std::string key = node.is_map() ? node.items[i].key : std::to_string(i);
    if (path == key) {
      return &node.items[i];
    }
    if (path.starts_with(key + '.')) {
      return option_at(node.items[i], path.substr(key.size() + 1));
    }
  }
  return nullptr;
}

}  // namespace

Value run_tree(const Run& run) {
  run.verified(run_file::config);
  for (const auto& [name, hash] : run.info().files) {
    if (!is_run_output(name)) {
      run.verified(name);
    }
  }
  return run.config();
}

Experiment run_experiment(const Run& run, const LoadOptions& loading) {
  return open_experiment(run_tree(run), loading);
}

Encoding run_encoding(const Run& run) {
  return Encoding::from_json(read_file(run.verified(run_file::encoding)),
                             run.path() / run_file::encoding);
}

Network run_network(const Run& run, const LoadOptions& loading) {
  const std::filesystem::path weights = run.verified(run_file::model);
  const Experiment experiment = run_experiment(run, loading);
  return restore_network(experiment, run_encoding(run), weights);
}

PreparedData run_data(const Run& run, const Experiment& experiment,
                      const std::filesystem::path& data_folder) {
  const std::vector<RecordedFile>& recorded = run.info().provenance.data;
  Value dataset = experiment.dataset.value();
  std::vector<std::filesystem::path> folders;
  if (!data_folder.empty()) {
    folders.push_back(data_folder);
  }
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    const FoundData found = find_data(run, i, data_folder);
    if (Value* option = option_at(dataset, recorded[i].option)) {
      option->text = found.require();
    } else if (!found.path.empty()) {
      folders.insert(folders.begin(), found.path.parent_path());
    }
  }
  Experiment moved = experiment;
  moved.dataset = Choice<Dataset>(dataset, *experiment.registry);
  PreparedData data = prepare_data(moved, folders);
  require_recorded_data(run.info().provenance, experiment, data);
  return data;
}

}  // namespace netkiln
