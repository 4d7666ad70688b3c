#pragma once

#include "loader/open_experiment.hpp"
#include "predict/predictor.hpp"

namespace netkiln {

struct PredictRequest {
  /// A run, its archive, or an experiment that needs no training.
  std::string model;
  /// For an experiment, its settings may also be overrides.
  InputFile input;
  std::vector<std::string> feed;
  /// A layer whose output is wanted in place of the heads'.
  std::string layer;
  bool with_losses = false;
  /// In place of the run's, each `P` or `HEAD=P`.
  std::vector<std::string> thresholds;
  /// Empty for standard output. Its ending chooses the format.
  std::string out;
  LoadOptions loading;
};

/// Writes an answer for each row.
void predict(const PredictRequest& request);
/// What that prints for a file, from a model that is loaded already.
std::string predict_text(const Predictor& predictor, const InputFile& file);

}  // namespace netkiln
