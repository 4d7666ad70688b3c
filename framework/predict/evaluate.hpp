#pragma once

#include <string>

#include "loader/open_experiment.hpp"
#include "predict/predictor.hpp"

namespace netkiln {

struct EvaluateRequest {
  std::string run;
  /// With neither of these: the test split, or else validation, or else train.
  std::string split;
  InputFile input;
  std::string data_folder;
  bool as_json = false;
  /// Of a forecast: how many of the series to list that are worst against the baselines.
  std::optional<int> worst;
  /// In place of the run's, each `P` or `HEAD=P`.
  std::vector<std::string> thresholds;
  LoadOptions loading;
};

/// The saved model's loss and metrics, with a confusion matrix and each class's figures.
std::string evaluate(const EvaluateRequest& request);

}  // namespace netkiln
