#include "class_checks.hpp"
#include "per_output.hpp"

namespace netkiln {
namespace {

struct HingeLoss : Loss {
  static void describe(Spec<HingeLoss>& spec) {
    spec.summary(
        "max(0, 1 - y z) for one output z and two classes y = -1, 1. With more classes, one output "
        "each and PyTorch's multi_margin_loss.");
  }

  TargetKind reads(Index /*width*/) const override { return TargetKind::classes; }

  Index setup(const Targets& targets) override {
    require_several_classes(targets);
    return targets.class_count() == 2 ? 1 : targets.class_count();
  }

  double evaluate(const LossPass& pass) const override {
    return pass.outputs.width == 1 ? two_classes(pass) : many_classes(pass);
  }

 private:
  static double two_classes(const LossPass& pass) {
    return mean_over_outputs(pass, [](float score, float target) {
      const float sign = class_sign(target);
      const float shortfall = 1 - sign * score;
      return LossTerm{shortfall <= 0 ? 0 : shortfall, shortfall <= 0 ? 0 : -sign};
    });
  }

  static double many_classes(const LossPass& pass) {
    const Index classes = pass.outputs.width;
    const float slope = pass.scale / static_cast<float>(classes);
    double total = 0;
    for (Index row = 0; row < pass.outputs.rows; ++row) {
      const auto label = static_cast<Index>(pass.targets[row]);
      float violations = 0;
      for (Index rival = 0; rival < classes; ++rival) {
        const float shortfall = 1 - pass.outputs(row, label) + pass.outputs(row, rival);
        const bool clear = rival == label || shortfall <= 0;
        total += clear ? 0 : shortfall;
        violations += clear ? 0 : 1;
        pass.gradient(row, rival) = clear ? 0 : slope;
      }
      pass.gradient(row, label) = -violations * slope;
    }
    return total / static_cast<double>(classes);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_hinge, registry) { registry.add<netkiln::HingeLoss>("hinge"); }
