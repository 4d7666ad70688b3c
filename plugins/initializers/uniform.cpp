#include <fmt/format.h>

#include "distributions.hpp"

namespace netkiln {
namespace {

struct UniformInitializer : Initializer {
  float low = 0;
  float high = 1;

  static void describe(Spec<UniformInitializer>& spec) {
    spec.summary("A uniform distribution.");
    spec.option("low", &UniformInitializer::low, "The smallest value.");
    spec.option("high", &UniformInitializer::high, "The largest value.");
  }

  void validate() const override {
    if (low > high) {
      throw InputError::in_option("low", fmt::format("'low' ({}) is above 'high' ({})", low, high),
                                  "set both, with the smaller number as 'low'");
    }
  }

  void fill(const Initialization& tensor) const override { draw_uniform(tensor, low, high); }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_uniform, registry) {
  registry.add<netkiln::UniformInitializer>("uniform");
}
