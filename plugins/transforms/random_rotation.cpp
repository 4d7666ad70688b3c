#include "warps.hpp"

namespace netkiln {
namespace {

struct RandomRotation : WarpingTransform {
  float degrees = 15;
  float fill = 0;

  static void describe(Spec<RandomRotation>& spec) {
    spec.summary("Rotates each image about its centre by a random angle.");
    spec.option("degrees", &RandomRotation::degrees, "The largest angle, either way.")
        .at_least(0)
        .at_most(180);
    spec.option("fill", &RandomRotation::fill, "The value of the corners that come into view.");
  }

  void apply(const Sample& sample) const override {
    warp(sample, rotation_by(degrees * (2 * sample.random.uniform(0) - 1)), fill);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_random_rotation, registry) {
  registry.add<netkiln::RandomRotation>("random_rotation");
}
