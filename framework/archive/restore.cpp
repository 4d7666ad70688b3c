#include "archive/restore.hpp"

#include <fmt/format.h>

#include <netkiln/dataset.hpp>
#include <netkiln/host.hpp>

#include "archive/bases.hpp"
#include "archive/find_data.hpp"
#include "archive/layout.hpp"
#include "archive/origin.hpp"
#include "archive/reading_changes.hpp"
#include "data/pretrained_inputs.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "train/batch_stage.hpp"

namespace netkiln {
namespace {

PreparedData found_data(const Run& run, const Experiment& experiment,
                        const std::filesystem::path& data_folder, DataOptions options) {
  const std::vector<RecordedFile>& recorded = run.info().provenance.data;
  Value dataset = experiment.dataset.value();
  find_bases(run, "batch");
  options.ancestry = ancestry_of(experiment);
  options.record = run_record(run);
  if (!data_folder.empty()) {
    options.folders.push_back(data_folder);
  }
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    const FoundData found = find_data(run, i, data_folder);
    // Only a dataset whose options name no file has places of its own in which to look.
    const bool may_be_absent = recorded[0].option.empty() || names_plugin(experiment.dataset);
    const std::filesystem::path path =
        may_be_absent && recorded[i].option.empty() ? found.path : found.require();
    if (!point_at(recorded[i], path, dataset, options.image_roots) && !path.empty()) {
      options.folders.insert(options.folders.begin(), found.path.parent_path());
    }
  }
  Experiment moved = experiment;
  moved.dataset = Choice<Dataset>(dataset, *experiment.registry);
  PreparedData data = prepare_data(moved, options);
  require_recorded_data(run.info().provenance, experiment, data);
  return data;
}

}  // namespace

Value run_tree(const Run& run) {
  run.verified(run_file::config);
  for (const auto& [name, hash] : run.info().files) {
    if (!is_run_output(name)) {
      run.verified(name);
    }
  }
  // Prediction needs nothing of the batch stage.
  find_bases(run, "model");
  return run.config();
}

Experiment run_experiment(const Run& run, const LoadOptions& loading) {
  return open_experiment(run_tree(run), loading);
}

Encoding run_encoding(const Run& run) {
  return Encoding::from_json(read_file(run.verified(run_file::encoding)),
                             run.path() / run_file::encoding);
}

DataRecord run_record(const Run& run) {
  const auto text_of = [&run](const char* name) {
    return run.info().files.contains(name) ? read_file(run.verified(name)) : "";
  };
  return DataRecord::from_json(text_of(run_file::schema), text_of(run_file::split), run.path());
}

Network run_network(const Run& run, const Experiment& experiment) {
  const std::filesystem::path weights = run.verified(run_file::model);
  if (const RunInfo& info = run.info(); info.status == RunStatus::diverged) {
    warn(fmt::format("the run '{}' diverged after step {}; its weights are those of step {}",
                     run.path().string(), with_commas(info.steps),
                     with_commas(info.saved_step.value_or(0))));
  }
  Network network =
      restore_network(experiment, with_open_tokenizers(experiment, run_encoding(run)), weights);
  if (network.batch) {
    network.batch->find_files = [run] { find_bases(run, "batch"); };
  }
  return network;
}

Network run_final_network(const Run& run, const Experiment& experiment) {
  if (!run.info().files.contains(run_file::refit)) {
    return run_network(run, experiment);
  }
  return restore_network(experiment, run_encoding(run), run.verified(run_file::refit));
}

PreparedData run_data(const Run& run, const Experiment& experiment,
                      const std::filesystem::path& data_folder, bool keeps_last_rows) {
  const Encoding encoding = run_encoding(run);
  PreparedData data = found_data(run, experiment, data_folder,
                                 {.encoding = &encoding, .keeps_last_rows = keeps_last_rows});
  if (const std::optional<std::string> change = change_of_rows(run, experiment, data)) {
    throw InputError(*change + ", so the run's splits cannot be made again",
                     "start a new run; 'predict' and 'evaluate --input' still work with this one");
  }
  return data;
}

PreparedData refitted_run_data(const Run& run, const Experiment& experiment,
                               const std::filesystem::path& data_folder) {
  const Encoding stored = run_encoding(run);
  PreparedData data =
      found_data(run, experiment, data_folder, {.tokenizers = &stored, .uses_cache = false});
  data.uses_cache = false;
  return data;
}

}  // namespace netkiln
