#include "adam_family.hpp"

namespace netkiln {
namespace {

struct AdamOptimizer : AdamFamily {
  static void describe(Spec<AdamOptimizer>& spec) {
    spec.summary("Adam. Its weight decay is added to the gradient; see also adamw.");
    describe_moments(spec);
  }

  void update(const Update& update) const override {
    step(update, static_cast<float>(weight_decay), 1);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(optimizers_adam, registry) { registry.add<netkiln::AdamOptimizer>("adam"); }
