#include <algorithm>

#include "distributions.hpp"

namespace netkiln {
namespace {

struct DiracInitializer : Initializer {
  static void describe(Spec<DiracInitializer>& spec) {
    spec.summary(
        "The identity: the first filter passes on the first channel, and so on. Filters beyond the "
        "channels, which PyTorch leaves at zero, are drawn as by `fan_in_uniform`.");
  }

  void fill(const Initialization& tensor) const override {
    const double bound = 1 / std::sqrt(static_cast<double>(tensor.fan_in));
    draw_uniform(tensor, -bound, bound);
    const Shape& shape = tensor.shape;
    if (shape.rank() < 2) {
      return;
    }
    Index taps = 1;
    Index centre = 0;
    for (int axis = 2; axis < shape.rank(); ++axis) {
      taps *= shape[axis];
      centre = centre * shape[axis] + shape[axis] / 2;
    }
    const Index filter_size = shape[1] * taps;
    for (Index channel = 0; channel < std::min(shape[0], shape[1]); ++channel) {
      const std::span<float> filter = tensor.values.subspan(channel * filter_size, filter_size);
      std::ranges::fill(filter, 0.0F);
      filter[channel * taps + centre] = 1;
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_dirac, registry) { registry.add<netkiln::DiracInitializer>("dirac"); }
