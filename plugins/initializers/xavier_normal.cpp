#include "distributions.hpp"

namespace netkiln {
namespace {

struct XavierNormal : XavierInitializer {
  static void describe(Spec<XavierNormal>& spec) {
    spec.summary("Normal with variance 2 / (fan_in + fan_out), for tanh and sigmoid layers.");
    describe_scale(spec);
  }

  void fill(const Initialization& tensor) const override { draw_normal(tensor, 0, stddev(tensor)); }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_xavier_normal, registry) {
  registry.add<netkiln::XavierNormal>("xavier_normal");
}
