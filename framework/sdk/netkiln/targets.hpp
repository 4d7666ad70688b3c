#pragma once

#include <netkiln/shape.hpp>
#include <string>
#include <vector>

namespace netkiln {

enum class TargetKind { classes, numbers };

/// What the model is to predict.
struct Targets {
  TargetKind kind = TargetKind::numbers;
  /// Values a row, or a step that has its own; 1 for classes. A penalty is told those of its
  /// output.
  Index width = 1;
  /// The labels as the data spells them, by class number.
  std::vector<std::string> classes = {};
  /// Of two classes, the one that precision, recall and the like are about.
  Index positive = 1;
  /// How many training rows have each class, each counted by its weight. Empty for a text's tokens.
  std::vector<double> class_rows = {};
  /// Steps are parts of words, and only a word's first has its class.
  bool has_subwords = false;
  /// The levels of the quantiles that the loss gives beside its prediction, in rising order.
  std::vector<double> quantiles = {};
  /// They are the steps that follow a window of a series.
  bool is_forecast = false;

  Index class_count() const { return static_cast<Index>(classes.size()); }
};

}  // namespace netkiln
