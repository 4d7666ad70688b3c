#pragma once

#include <optional>
#include <string>
#include <vector>

#include "archive/run.hpp"

namespace netkiln {

/// How much worse a figure becomes when one column is shuffled among the rows.
struct ColumnImportance {
  std::string column;
  /// Over the shuffles. The deviation divides by their count, as scikit-learn's does.
  double mean = 0;
  double deviation = 0;
};

/// The content of importance.json.
struct Importance {
  /// `loss` or a metric's name, and its value with no column shuffled.
  std::string metric;
  bool higher_is_better = false;
  double unshuffled = 0;
  std::string split;
  Index rows = 0;
  Index repeats = 0;
  /// The SHA-256 of the model.safetensors that was measured.
  std::string model;
  /// The largest first.
  std::vector<ColumnImportance> columns = {};
};

std::string importance_json(const Importance& importance);
/// Empty unless it was measured for the model that the run has now. Throws InputError if the file
/// is damaged.
std::optional<Importance> read_importance(const Run& run);

}  // namespace netkiln
