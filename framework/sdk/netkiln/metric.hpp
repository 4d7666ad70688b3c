#pragma once

#include <netkiln/registry.hpp>
#include <netkiln/targets.hpp>
#include <netkiln/tensor.hpp>
#include <vector>

namespace netkiln {

/// For classes: a score for each class (a single output z arrives as 0 and z), and the true class's
/// number. For numbers: predictions and targets in the data's own units.
struct Predictions {
  ConstTensor outputs;
  ConstTensor targets;

  Index rows() const { return outputs.rows; }
  Index true_class(Index row) const { return static_cast<Index>(targets[row]); }
  /// The first class with the highest score.
  Index predicted_class(Index row) const;
};

struct Metric : Component {
  static constexpr Kind kind = Kind::metric;

  /// Whatever the metric keeps of the rows so far. It starts empty, and checkpoints hold it.
  using Tally = std::vector<double>;

  virtual TargetKind needs() const = 0;
  virtual bool higher_is_better() const = 0;
  /// Learns of the targets before any row arrives, and may throw InputError.
  virtual void setup(const Targets& /*targets*/) {}
  virtual void add(const Predictions& predictions, Tally& tally) const = 0;
  /// NaN where the metric is undefined.
  virtual double result(const Tally& tally) const = 0;
};

}  // namespace netkiln
