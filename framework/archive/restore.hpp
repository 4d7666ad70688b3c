#pragma once

#include <filesystem>

#include "archive/run.hpp"
#include "loader/open_experiment.hpp"
#include "train/setup.hpp"

namespace netkiln {

// All of these throw InputError. The run must outlive what they return.

/// config.yaml, unchecked, once it and the files that it refers to have their hashes.
Value run_tree(const Run& run);
/// Loads the run's plugins, if they are trusted. Needs no data.
Experiment run_experiment(const Run& run, const LoadOptions& loading = {});
Encoding run_encoding(const Run& run);
DataRecord run_record(const Run& run);
/// The saved model, once its hash is checked. Needs no data. Warns if the run has diverged.
Network run_network(const Run& run, const Experiment& experiment);
/// The one that predicts: its refit on all rows, if it has one.
Network run_final_network(const Run& run, const Experiment& experiment);

/// The data that the run was trained on, found by its hashes: inside the run, below `data_folder`
/// (from --data; may be empty) or at the recorded paths. `experiment` is the run's own. It has
/// the run's encoding, and must have the rows that it had.
PreparedData run_data(const Run& run, const Experiment& experiment,
                      const std::filesystem::path& data_folder = {}, bool keeps_last_rows = false);
/// The same data read without the cache, and with an encoding that is fitted anew but for `bpe`.
PreparedData refitted_run_data(const Run& run, const Experiment& experiment,
                               const std::filesystem::path& data_folder);

}  // namespace netkiln
