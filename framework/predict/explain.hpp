#pragma once

#include <string>

#include "archive/importance.hpp"
#include "loader/open_experiment.hpp"

namespace netkiln {

struct ExplainRequest {
  /// A sweep stands for its best run, and not for the refit, which has no validation rows.
  std::string run;
  /// Never the test split.
  std::string split = "validation";
  /// `loss`, or one of the run's other figures.
  std::string metric = "loss";
  Index repeats = 5;
  /// Of a larger split, so many from all over it are measured.
  Index rows = 5000;
  std::string data_folder;
  LoadOptions loading;
};

/// Measures each column's importance by permutation, and keeps it in the run's folder for `report`.
/// Throws InputError.
Importance explain(const ExplainRequest& request);

}  // namespace netkiln
