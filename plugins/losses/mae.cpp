#include <cmath>

#include "per_output.hpp"

namespace netkiln {
namespace {

struct MaeLoss : RegressionLoss {
  static void describe(Spec<MaeLoss>& spec) {
    spec.summary("Mean absolute error, over all outputs.");
  }

  double evaluate(const LossPass& pass) const override {
    return mean_over_outputs(pass, [](float output, float target) {
      const float error = output - target;
      return LossTerm{std::abs(error), error == 0 ? 0 : std::copysign(1.0F, error)};
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_mae, registry) { registry.add<netkiln::MaeLoss>("mae"); }
