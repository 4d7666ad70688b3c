#include <algorithm>

#include "per_output.hpp"

namespace netkiln {
namespace {

struct HuberLoss : RegressionLoss {
  float delta = 1;

  static void describe(Spec<HuberLoss>& spec) {
    spec.summary("Half the squared error up to delta and linear beyond it, so outliers pull less.");
    spec.option("delta", &HuberLoss::delta, "The error at which it turns linear.").above(0);
  }

  double evaluate(const LossPass& pass) const override {
    return mean_over_outputs(pass, [limit = delta](float output, float target) {
      const float error = output - target;
      const float slope = std::min(std::max(error, -limit), limit);
      return LossTerm{slope * (error - slope / 2), slope};
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_huber, registry) { registry.add<netkiln::HuberLoss>("huber"); }
