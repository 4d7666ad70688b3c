#include "distributions.hpp"

namespace netkiln {
namespace {

struct KaimingNormal : KaimingInitializer {
  static void describe(Spec<KaimingNormal>& spec) {
    spec.summary("Normal with variance 2 / fan_in, for ReLU layers.");
    describe_scale(spec);
  }

  void fill(const Initialization& tensor) const override { draw_normal(tensor, 0, stddev(tensor)); }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_kaiming_normal, registry) {
  registry.add<netkiln::KaimingNormal>("kaiming_normal");
}
