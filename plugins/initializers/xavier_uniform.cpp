#include "distributions.hpp"

namespace netkiln {
namespace {

struct XavierUniform : XavierInitializer {
  static void describe(Spec<XavierUniform>& spec) {
    spec.summary("Uniform with variance 2 / (fan_in + fan_out), for tanh and sigmoid layers.");
    describe_scale(spec);
  }

  void fill(const Initialization& tensor) const override {
    draw_centred_uniform(tensor, stddev(tensor));
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_xavier_uniform, registry) {
  registry.add<netkiln::XavierUniform>("xavier_uniform");
}
