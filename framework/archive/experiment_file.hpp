#pragma once

#include "data/prepared_data.hpp"
#include "loader/open_experiment.hpp"
#include "train/network.hpp"

// What an experiment means where it refers to runs. All of these throw InputError.

namespace netkiln {

/// Where a command takes a model: whether it is given an experiment, and not a run or a packed one.
bool is_experiment_file(const std::filesystem::path& path);

/// An experiment file with the overrides applied, unchecked. A run's config.yaml is brought up to
/// date, and reads the data that was packed with it.
Value read_experiment_file(const std::filesystem::path& file,
                           const std::vector<std::string>& overrides);
Experiment open_experiment_file(const std::filesystem::path& file,
                                const std::vector<std::string>& overrides,
                                const LoadOptions& loading = {});

/// The experiment's data, with what the runs behind its `model.weights` say of it.
PreparedData experiment_data(const Experiment& experiment);

/// The network of an experiment that needs no training: it has no parameters or names `weights`.
/// A run's weights bring that run's encoding with them.
Network untrained_network(const Experiment& experiment);

}  // namespace netkiln
