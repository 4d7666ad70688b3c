#pragma once

#include <netkiln/registry.hpp>
#include <netkiln/targets.hpp>
#include <netkiln/tensor.hpp>
#include <string_view>

namespace netkiln {

/// Some rows of a batch. A class target is one value a row: the class's number, from 0.
struct LossPass {
  ConstTensor outputs;
  ConstTensor targets;
  /// Receives `scale` times the derivative of the sum that is returned. Never empty.
  Tensor gradient;
  float scale = 1;
};

/// A batch's loss is the sum of its rows' losses over the sum of its rows' weights.
struct Loss : Component {
  static constexpr Kind kind = Kind::loss;

  /// How to read targets that have `width` values a row.
  virtual TargetKind reads(Index width) const = 0;
  /// Checks the targets, and returns how many outputs a row needs. Two classes may share one
  /// output, which is then the score of the second against the first.
  virtual Index setup(const Targets& targets) = 0;
  /// Returns the sum of these rows' losses. Many threads call it at once.
  virtual double evaluate(const LossPass& pass) const = 0;
  /// The sum of these rows' weights.
  virtual double weight(ConstTensor targets) const { return static_cast<double>(targets.rows); }

  /// False for a penalty, which reads outputs of any width and gets no targets.
  virtual bool needs_target() const { return true; }
  /// The layer type that this loss applies by itself, which the model must not end with.
  virtual std::string_view applies() const { return {}; }
  /// The levels of the quantiles that it trains, in rising order. A row's outputs are then a
  /// prediction for each target, and after those the same for each level.
  virtual std::vector<double> quantile_levels() const { return {}; }
  /// Turns one row's class scores into probabilities. The default is the softmax.
  virtual void to_probabilities(std::span<float> scores) const;
};

}  // namespace netkiln
