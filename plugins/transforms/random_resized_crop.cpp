#include "warps.hpp"

namespace netkiln {
namespace {

struct RandomResizedCrop : WarpingTransform {
  float min_area = 0.08F;
  float max_area = 1;
  float max_aspect_ratio = 4.0F / 3;

  static void describe(Spec<RandomResizedCrop>& spec) {
    using T = RandomResizedCrop;
    spec.summary("Cuts out a random window of each image, and enlarges it to the image's size.");
    spec.option("min_area", &T::min_area, "Its smallest area, as a fraction of the image.")
        .above(0)
        .at_most(1);
    spec.option("max_area", &T::max_area, "Its largest area, as a fraction of the image.")
        .above(0)
        .at_most(1);
    spec.option("max_aspect_ratio", &T::max_aspect_ratio,
                "How much more one side may be enlarged than the other.")
        .at_least(1);
  }

  void validate() const override {
    if (min_area > max_area) {
      throw InputError::in_option("min_area", "the smallest window would exceed 'max_area'",
                                  "lower 'min_area'");
    }
  }

  void apply(const Sample& sample) const override {
    // If no window fits in as many draws as torchvision makes, the image stays whole.
    constexpr Index draws = 10;
    for (Index draw = 0; draw < draws; ++draw) {
      const Random random = sample.random.fork(draw);
      const float area = min_area + (max_area - min_area) * random.uniform(0);
      const auto aspect =
          static_cast<float>(portable::pow(max_aspect_ratio, 2 * random.uniform(1) - 1));
      const float wide = std::sqrt(area * aspect);
      const float high = std::sqrt(area / aspect);
      if (std::max(wide, high) <= 1) {
        const float right = (1 - wide) * static_cast<float>(width_) * (random.uniform(2) - 0.5F);
        const float down = (1 - high) * static_cast<float>(height_) * (random.uniform(3) - 0.5F);
        warp(sample, {wide, 0, right, 0, high, down}, 0);
        return;
      }
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_random_resized_crop, registry) {
  registry.add<netkiln::RandomResizedCrop>("random_resized_crop");
}
