#pragma once

#include "archive/figures.hpp"
#include "train/evaluation.hpp"

namespace netkiln {

/// Keeps what a report shows of one head, while a split is measured. It keeps no input, and so
/// nothing of a target that is an input or a picture.
class HeadGatherer {
 public:
  virtual ~HeadGatherer() = default;

  virtual void add(const Answers& answers) = 0;
  /// Once, after the last batch.
  virtual HeadFigures take() = 0;
};

/// Numeric targets beyond these are not drawn.
inline constexpr Index most_target_columns = 8;

std::string target_column_name(const TargetEncoding& target, Index column);
double target_scale(const TargetEncoding& target, Index column);
/// A target's value or a prediction of it, with the digits that training has left it.
double rounded_target(const TargetEncoding& target, double value, Index column);

}  // namespace netkiln
