#pragma once

#include "support/trained.hpp"

namespace netkiln::test {

/// Seeded sequences whose values do not depend on `most`, and whose padding is infinite.
struct UnevenData {
  Index rows = 24;
  /// The shape's first axis, and the longest that a row really is.
  Index most = 9;
  Index longest = 9;
  /// With a vocabulary each step is one token, and otherwise it has `channels` numbers.
  Index vocabulary = 0;
  Index channels = 4;
  /// Three classes, for each step or for each row.
  bool has_step_targets = false;
  /// False makes every row `longest` long; with `is_uneven` false too, the model is told so.
  bool lengths_vary = true;
  bool is_uneven = true;

  Index length(Index row) const;
  /// The training and the validation split are the same rows.
  PreparedData prepare() const;
};

/// What the setup's first head gives for these validation rows, run as one batch.
std::vector<float> outputs_of(const Setup& setup, const std::vector<Index>& rows);

/// A short training of these layers.
Experiment classifier(const std::string& layers);
std::vector<float> trained_weights(const std::string& layers, const UnevenData& data);

/// NaN must be in the same places.
void check_close(const std::vector<float>& found, const std::vector<float>& expected);

}  // namespace netkiln::test
