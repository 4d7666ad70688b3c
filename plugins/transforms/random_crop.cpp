#include <algorithm>

#include "image_transform.hpp"

namespace netkiln {
namespace {

struct RandomCrop : ImageTransform {
  Pair padding{4, 4};
  float fill = 0;

  static void describe(Spec<RandomCrop>& spec) {
    spec.summary("Pads each image, then cuts out a random window of its original size.");
    spec.option("padding", &RandomCrop::padding,
                "Pixels added on each side, which is the largest shift.")
        .at_least(0);
    spec.option("fill", &RandomCrop::fill, "The value of those pixels.");
  }

  void setup(const Shape& shape) override {
    ImageTransform::setup(shape);
    if (padding.height >= height_ || padding.width >= width_) {
      throw InputError::in_option(
          "padding", "this padding can shift a " + shape.text() + " image wholly out of view",
          "set 'padding' below the image's height and width");
    }
  }

  bool moves_pixels() const override { return true; }

  void apply(const Sample& sample) const override {
    const Index down = sample.random.below(2 * padding.height + 1, 0) - padding.height;
    const Index right = sample.random.below(2 * padding.width + 1, 1) - padding.width;
    std::ranges::copy(sample.values, sample.scratch.begin());
    std::ranges::fill(sample.values, fill);
    const Index left = std::max<Index>(0, right);
    const Index columns = std::min(width_, width_ + right) - left;
    for (Index y = std::max<Index>(0, down); y < std::min(height_, height_ + down); ++y) {
      std::copy_n(pixel(sample.scratch, y - down, left - right), columns * channels_,
                  pixel(sample.values, y, left));
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_random_crop, registry) {
  registry.add<netkiln::RandomCrop>("random_crop");
}
