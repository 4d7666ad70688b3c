#include <algorithm>
#include <netkiln/vector_math.hpp>
#include <numeric>

#include "class_checks.hpp"
#include "class_weights.hpp"

namespace netkiln {
namespace {

struct SoftmaxCrossEntropy : ClassWeightedLoss {
  float label_smoothing = 0;

  static void describe(Spec<SoftmaxCrossEntropy>& spec) {
    spec.summary("A softmax, then cross-entropy with the true class. One output for each class.");
    spec.option("label_smoothing", &SoftmaxCrossEntropy::label_smoothing,
                "The fraction of each target that is spread evenly over all classes.")
        .at_least(0)
        .at_most(1);
    describe_class_weights(spec);
  }

  TargetKind reads(Index /*width*/) const override { return TargetKind::classes; }
  std::string_view applies() const override { return "softmax"; }

  Index setup(const Targets& targets) override {
    require_several_classes(targets);
    settle_class_weights(targets);
    return targets.class_count();
  }

  // The gradient holds first the shifted scores and then their exponentials, so that those are
  // taken in one long loop however few the classes.
  double evaluate(const LossPass& pass) const override {
    double total = 0;
    for (Index row = 0; row < pass.outputs.rows; ++row) {
      total += shift_row(pass.outputs.row(row), static_cast<Index>(pass.targets[row]),
                         pass.gradient.row(row));
    }
    for_each_index(pass.gradient.size(),
                   [values = pass.gradient.data](Index i) { values[i] = vector_exp(values[i]); });
    for (Index row = 0; row < pass.outputs.rows; ++row) {
      total +=
          finish_row(pass.gradient.row(row), static_cast<Index>(pass.targets[row]), pass.scale);
    }
    return total;
  }

 private:
  /// So many classes repay the start of a vector loop, and one float would lose digits of their
  /// sum.
  static constexpr Index long_row = 8192;

  // With targets t, a row's loss is sum(t) log(sum(e^z)) - sum(t z). A class's target is its
  // smoothed share, and the label's has its own share on top.
  float own_share(Index label) const { return (1 - label_smoothing) * weight_of(label); }
  float smoothed_share(Index label, Index classes) const {
    return label_smoothing / static_cast<float>(classes) * weight_of(label);
  }

  /// Writes the scores less the highest, and returns -sum(t z) of those.
  float shift_row(std::span<const float> scores, Index label, std::span<float> shifted) const {
    const Index classes = std::ssize(scores);
    const float highest = classes >= long_row ? largest_of(scores) : std::ranges::max(scores);
#pragma omp simd
    for (Index i = 0; i < classes; ++i) {
      shifted[i] = scores[i] - highest;
    }
    float loss = -own_share(label) * shifted[label];
    if (label_smoothing > 0) {
      for (Index i = 0; i < classes; ++i) {
        loss -= smoothed_share(i, classes) * shifted[i];
      }
    }
    return loss;
  }

  /// Turns the exponentials into the gradient, and returns sum(t) log(sum(e^z)).
  float finish_row(std::span<float> values, Index label, float scale) const {
    const Index classes = std::ssize(values);
    float mass = own_share(label);
    if (label_smoothing > 0) {
      for (Index i = 0; i < classes; ++i) {
        mass += smoothed_share(i, classes);
      }
    }
    const float sum =
        classes >= long_row
            ? static_cast<float>(sum_over(classes, [values](Index i) { return values[i]; }))
            : std::accumulate(values.begin(), values.end(), 0.0F);
    const float factor = scale * mass / sum;
#pragma omp simd
    for (Index i = 0; i < classes; ++i) {
      values[i] *= factor;
    }
    values[label] -= scale * own_share(label);
    if (label_smoothing > 0) {
      for (Index i = 0; i < classes; ++i) {
        values[i] -= scale * smoothed_share(i, classes);
      }
    }
    return mass * portable::log(sum);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_softmax_cross_entropy, registry) {
  registry.add<netkiln::SoftmaxCrossEntropy>("softmax_cross_entropy");
}
