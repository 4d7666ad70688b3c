#pragma once

#include <netkiln/loss.hpp>
#include <netkiln/vector_math.hpp>

namespace netkiln {

/// What one output adds to a loss, and the derivative of that.
struct LossTerm {
  float value;
  float slope;
};

/// Evaluates a loss whose row is the mean of `term(output, target)` over its outputs.
template <class Term>
double mean_over_outputs(const LossPass& pass, Term term) {
  const auto width = static_cast<float>(pass.outputs.width);
  const auto add_term = [term, outputs = pass.outputs.data, targets = pass.targets.data,
                         gradient = pass.gradient.data, scale = pass.scale / width](Index i) {
    const LossTerm result = term(outputs[i], targets[i]);
    gradient[i] = scale * result.slope;
    return result.value;
  };
  return sum_over(pass.outputs.size(), add_term) / width;
}

/// A loss that compares each output with a number.
struct RegressionLoss : Loss {
  TargetKind reads(Index /*width*/) const override { return TargetKind::numbers; }
  Index setup(const Targets& targets) override { return targets.width; }
};

}  // namespace netkiln
