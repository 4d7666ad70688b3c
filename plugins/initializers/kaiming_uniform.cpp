#include "distributions.hpp"

namespace netkiln {
namespace {

struct KaimingUniform : KaimingInitializer {
  static void describe(Spec<KaimingUniform>& spec) {
    spec.summary("Uniform with variance 2 / fan_in, for ReLU layers.");
    describe_scale(spec);
  }

  void fill(const Initialization& tensor) const override {
    draw_centred_uniform(tensor, stddev(tensor));
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_kaiming_uniform, registry) {
  registry.add<netkiln::KaimingUniform>("kaiming_uniform");
}
