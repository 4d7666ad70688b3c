#include <algorithm>
#include <cmath>

#include "class_checks.hpp"
#include "class_weights.hpp"
#include "per_output.hpp"

namespace netkiln {
namespace {

struct SigmoidCrossEntropy : ClassWeightedLoss {
  static void describe(Spec<SigmoidCrossEntropy>& spec) {
    spec.summary(
        "A sigmoid, then binary cross-entropy: for two classes with one output, or for several "
        "targets a row, each from 0 to 1.");
    describe_class_weights(spec);
  }

  TargetKind reads(Index width) const override {
    return width == 1 ? TargetKind::classes : TargetKind::numbers;
  }

  std::string_view applies() const override { return "sigmoid"; }

  Index setup(const Targets& targets) override {
    if (targets.kind == TargetKind::classes) {
      require_two_classes(targets);
    }
    settle_class_weights(targets);
    return targets.width;
  }

  double evaluate(const LossPass& pass) const override {
    return mean_over_outputs(
        pass, [no = weight_of(0), yes = weight_of(1)](float score, float target) {
          // Written with e^-|z|, which cannot overflow.
          const float odds = vector_exp(-std::abs(score));
          const float probability = (score >= 0 ? 1 : odds) / (1 + odds);
          const float own = target > 0 ? yes : no;
          return LossTerm{own * (std::max(score, 0.0F) - score * target + portable::log1p(odds)),
                          own * (probability - target)};
        });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_sigmoid_cross_entropy, registry) {
  registry.add<netkiln::SigmoidCrossEntropy>("sigmoid_cross_entropy");
}
