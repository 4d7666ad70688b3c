#pragma once

#include <vector>

#include "engine/plan.hpp"
#include "train/evaluation.hpp"
#include "train/training.hpp"

namespace netkiln {

/// Gathers the loss and the metrics over batches, so that every row weighs the same.
class Meter {
 public:
  explicit Meter(const Network& network);

  /// A model's outputs and targets as metrics see them. Valid until the next call.
  Predictions interpret(ConstTensor outputs, ConstTensor targets);
  void add(const BatchLoss& loss, const Predictions& predictions);

  Index rows() const { return rows_; }
  /// Returns the figures so far, and starts again.
  Measurement take();

  void save(Counters& counters) const;
  void restore(const Counters& counters);

 private:
  ConstTensor in_own_units(ConstTensor values, std::vector<float>& storage) const;

  const Network& network_;
  Index rows_ = 0;
  BatchLoss loss_;
  std::vector<Metric::Tally> tallies_;
  std::vector<float> outputs_;
  std::vector<float> targets_;
};

/// One of a checkpoint's lists. A list that it lacks is empty.
std::vector<double> saved_list(const Counters& counters, const std::string& name);

}  // namespace netkiln
