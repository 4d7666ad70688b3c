#include "adam_family.hpp"

namespace netkiln {
namespace {

struct AdamwOptimizer : AdamFamily {
  AdamwOptimizer() { weight_decay = 0.01; }

  static void describe(Spec<AdamwOptimizer>& spec) {
    spec.summary("Adam with decoupled weight decay.");
    describe_moments(spec);
  }

  void update(const Update& update) const override {
    step(update, 0, static_cast<float>(1 - update.learning_rate * weight_decay));
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(optimizers_adamw, registry) { registry.add<netkiln::AdamwOptimizer>("adamw"); }
