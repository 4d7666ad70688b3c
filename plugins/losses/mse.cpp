#include "per_output.hpp"

namespace netkiln {
namespace {

struct MseLoss : RegressionLoss {
  static void describe(Spec<MseLoss>& spec) {
    spec.summary("Mean squared error, over all outputs.");
  }

  double evaluate(const LossPass& pass) const override {
    return mean_over_outputs(pass, [](float output, float target) {
      const float error = output - target;
      return LossTerm{error * error, 2 * error};
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_mse, registry) { registry.add<netkiln::MseLoss>("mse"); }
