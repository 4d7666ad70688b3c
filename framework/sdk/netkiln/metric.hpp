#pragma once

#include <netkiln/long_array.hpp>
#include <netkiln/registry.hpp>
#include <netkiln/targets.hpp>
#include <netkiln/tensor.hpp>
#include <span>
#include <vector>

namespace netkiln {

/// For classes: a score for each class (a single output z arrives as 0 and z), and the true class's
/// number. For numbers: predictions and targets in the data's own units.
struct Predictions {
  ConstTensor outputs;
  ConstTensor targets;
  /// The same numbers with all their digits, where they were scaled for training; or else empty.
  Rows<const double> exact_outputs = {};
  Rows<const double> exact_targets = {};
  /// Each row's class, where a threshold or class weights choose it; or else empty.
  Rows<const Index> decided = {};
  /// Where each step or pixel has a target, so many rows here make one row of the data, and these
  /// begin at the row `offset` of their batch.
  Index positions = 1;
  Index offset = 0;
  /// For each of the batch's rows of data, or empty if all count the same.
  std::span<const float> weights = {};
  /// For each of `Targets::quantiles`, a value for each target; or empty.
  Rows<const double> quantiles = {};
  /// Of a forecast, for each of the batch's rows of data and each target: the mean error that
  /// repeating the last season has made in that series.
  Rows<const double> naive_errors = {};

  Index rows() const { return outputs.rows; }
  Index true_class(Index row) const { return static_cast<Index>(targets[row]); }
  /// The decided class, or else the first with the highest score.
  Index predicted_class(Index row) const;
  /// How many rows this one counts as.
  double weight(Index row) const {
    return weights.empty() ? 1 : weights[(offset + row) / positions];
  }
  double naive_error(Index row, Index target) const {
    return naive_errors((offset + row) / positions, target);
  }
  /// Its step or pixel, from 0.
  Index position(Index row) const { return (offset + row) % positions; }
  Predictions slice(Index first, Index count) const {
    return {outputs.slice(first, count),
            targets.slice(first, count),
            exact_outputs.slice(first, count),
            exact_targets.slice(first, count),
            decided.slice(first, count),
            positions,
            offset + first,
            weights,
            quantiles.slice(first, count),
            naive_errors};
  }

  /// Calls `use` with the outputs and the targets, as exact as they are known.
  template <class Use>
  void visit(const Use& use) const {
    exact_outputs.empty() ? use(outputs, targets) : use(exact_outputs, exact_targets);
  }
};

/// The key that every metric of an experiment takes beside its own options.
struct MetricPlacement {
  std::string name;

  static void describe(Spec<MetricPlacement>& spec);
};

struct Metric : Component {
  static constexpr Kind kind = Kind::metric;

  /// Whatever the metric keeps of the rows so far. It starts empty, and checkpoints hold it.
  using Tally = LongArray<double>;

  virtual TargetKind needs() const = 0;
  virtual bool higher_is_better() const = 0;
  /// Learns of the targets before any row arrives, and may throw InputError.
  virtual void setup(const Targets& /*targets*/) {}
  /// After `setup`: the one class that its figure is about, which the result then names; or -1.
  virtual Index measured_class() const { return -1; }
  /// Whether `add` heeds `Predictions::weight`. If not, results say that it counts each row once.
  virtual bool weighs_rows() const { return false; }
  virtual void add(const Predictions& predictions, Tally& tally) const = 0;
  /// NaN where the metric is undefined.
  virtual double result(const Tally& tally) const = 0;
};

}  // namespace netkiln
