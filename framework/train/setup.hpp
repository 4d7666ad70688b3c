#pragma once

#include "data/prepared_data.hpp"
#include "train/network.hpp"

namespace netkiln {

/// An experiment that has passed every check that is possible before the first step.
struct Setup {
  Experiment experiment;
  Network network;
  PreparedData data;
  Index batch_rows = 0;
  Index steps_per_epoch = 0;
  Index total_steps = 0;
  /// The length that the schedule is told.
  Index schedule_steps = 0;
  Precision precision = Precision::f32;
  /// What training needs beside the data.
  double memory_bytes = 0;
  /// How many threads the plan can keep busy.
  int usable_threads = 1;
  /// The data's and the model's.
  std::vector<Diagnostic> warnings = {};

  void warn(std::string message, std::string hint, Place place) {
    warnings.push_back({std::move(message), std::move(hint), std::move(place), {}, "warning"});
  }
};

/// Builds the model with its first weights. Throws InputError.
Setup set_up(const Experiment& experiment, PreparedData data);

}  // namespace netkiln
