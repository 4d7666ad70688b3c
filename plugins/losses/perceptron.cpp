#include "class_checks.hpp"
#include "per_output.hpp"

namespace netkiln {
namespace {

struct PerceptronLoss : Loss {
  static void describe(Spec<PerceptronLoss>& spec) {
    spec.summary(
        "max(0, -y z) for one output z and two classes y = -1, 1. A score of zero is a mistake, so "
        "sgd on it is Rosenblatt's rule.");
  }

  TargetKind reads(Index /*width*/) const override { return TargetKind::classes; }

  Index setup(const Targets& targets) override {
    require_two_classes(targets);
    return 1;
  }

  double evaluate(const LossPass& pass) const override {
    return mean_over_outputs(pass, [](float score, float target) {
      const float sign = class_sign(target);
      const bool right = sign * score > 0;
      return LossTerm{right ? 0 : -sign * score, right ? 0 : -sign};
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_perceptron, registry) {
  registry.add<netkiln::PerceptronLoss>("perceptron");
}
