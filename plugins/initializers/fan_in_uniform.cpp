#include <cmath>
#include <netkiln/initializer.hpp>

namespace netkiln {
namespace {

struct FanInUniform : Initializer {
  static void describe(Spec<FanInUniform>& spec) {
    spec.summary("Uniform within ±1/sqrt(fan_in), as PyTorch starts its linear and conv layers.");
  }

  void fill(const Initialization& tensor) const override {
    const float bound = 1 / std::sqrt(static_cast<float>(tensor.fan_in));
    tensor.random.fill_uniform(0, tensor.values);
    for (float& value : tensor.values) {
      value = (2 * value - 1) * bound;
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_fan_in_uniform, registry) {
  registry.add<netkiln::FanInUniform>("fan_in_uniform");
}
