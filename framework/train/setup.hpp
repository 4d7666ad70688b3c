#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "data/prepared_data.hpp"
#include "engine/model.hpp"

namespace netkiln {

struct NamedMetric {
  std::string name;
  std::unique_ptr<Metric> metric;
};

/// A model with all that is needed to read its outputs.
struct Network {
  Experiment experiment;
  Encoding encoding;
  /// Null if the experiment has no loss.
  std::unique_ptr<Loss> loss;
  std::vector<NamedMetric> metrics;
  Model model;
};

/// The network with the weights of a run's model.safetensors.
Network restore_network(const Experiment& experiment, const Encoding& encoding,
                        const std::filesystem::path& weights);

/// The network of an experiment that needs no training: it has no parameters or names `weights`.
Network untrained_network(const Experiment& experiment);

/// An experiment that has passed every check that is possible before the first step.
struct Setup {
  Network network;
  PreparedData data;
  Index batch_rows = 0;
  Index steps_per_epoch = 0;
  Index total_steps = 0;
  Precision precision = Precision::f32;
  /// What training needs beside the data.
  double memory_bytes = 0;
  /// How many threads the plan can keep busy.
  int usable_threads = 1;
  /// The data's and the model's.
  std::vector<Diagnostic> warnings = {};
};

/// Builds the model with its first weights. Throws InputError.
Setup set_up(const Experiment& experiment, PreparedData data);

}  // namespace netkiln
