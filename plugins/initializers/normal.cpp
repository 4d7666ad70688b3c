#include "distributions.hpp"

namespace netkiln {
namespace {

struct NormalInitializer : Initializer {
  float mean = 0;
  float stddev = 1;

  static void describe(Spec<NormalInitializer>& spec) {
    spec.summary("A normal distribution.");
    spec.option("mean", &NormalInitializer::mean, "Its centre.");
    spec.option("stddev", &NormalInitializer::stddev, "Its standard deviation.").at_least(0);
  }

  void fill(const Initialization& tensor) const override { draw_normal(tensor, mean, stddev); }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_normal, registry) {
  registry.add<netkiln::NormalInitializer>("normal");
}
