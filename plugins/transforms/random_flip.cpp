#include <algorithm>
#include <string>

#include "image_transform.hpp"

namespace netkiln {
namespace {

struct RandomFlip : ImageTransform {
  std::string direction = "horizontal";
  float probability = 0.5F;

  static void describe(Spec<RandomFlip>& spec) {
    spec.summary("Mirrors some of the images.");
    spec.option("direction", &RandomFlip::direction,
                "Left with right, top with bottom, or each by its own chance.")
        .one_of({"horizontal", "vertical", "both"});
    spec.option("probability", &RandomFlip::probability, "The chance of a flip.")
        .at_least(0)
        .at_most(1);
  }

  bool moves_pixels() const override { return true; }

  void apply(const Sample& sample) const override {
    const std::span<float> image = sample.values;
    if (direction != "vertical" && sample.random.uniform(0) < probability) {
      for (Index y = 0; y < height_; ++y) {
        for (Index x = 0; x < width_ / 2; ++x) {
          std::swap_ranges(pixel(image, y, x), pixel(image, y, x + 1),
                           pixel(image, y, width_ - 1 - x));
        }
      }
    }
    if (direction != "horizontal" && sample.random.uniform(1) < probability) {
      for (Index y = 0; y < height_ / 2; ++y) {
        std::swap_ranges(pixel(image, y, 0), pixel(image, y + 1, 0),
                         pixel(image, height_ - 1 - y, 0));
      }
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_random_flip, registry) {
  registry.add<netkiln::RandomFlip>("random_flip");
}
