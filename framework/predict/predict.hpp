#pragma once

#include <string>
#include <vector>

#include "loader/open_experiment.hpp"
#include "predict/input_rows.hpp"

namespace netkiln {

struct PredictRequest {
  /// A run, its archive, or an experiment that needs no training.
  std::string model;
  InputFile input;
  std::vector<std::string> feed;
  /// Empty for standard output.
  std::string out;
  LoadOptions loading;
};

/// Writes CSV with one line for each row.
void predict(const PredictRequest& request);

}  // namespace netkiln
