#include <algorithm>
#include <cstdlib>
#include <string>

#include "image_transform.hpp"

namespace netkiln {
namespace {

struct RandomCrop : ImageTransform {
  Pair padding{4, 4};
  float fill = 0;
  std::string padding_mode = "constant";

  static void describe(Spec<RandomCrop>& spec) {
    spec.summary("Pads each image, then cuts out a random window of its original size.");
    spec.option("padding", &RandomCrop::padding,
                "Pixels added on each side, which is the largest shift.")
        .at_least(0);
    spec.option("fill", &RandomCrop::fill, "The value of those pixels.");
    spec.option("padding_mode", &RandomCrop::padding_mode,
                "`reflect` mirrors the image at its edges, in place of `fill`.")
        .one_of({"constant", "reflect"});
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
    const Index left = std::max<Index>(0, right);
    const Index end = std::min(width_, width_ + right);
    const bool reflects = padding_mode == "reflect";
    for (Index y = 0; y < height_; ++y) {
      const Index row = reflected(y - down, height_);
      std::fill_n(pixel(sample.values, y, 0), width_ * channels_, fill);
      if (reflects || row == y - down) {
        std::copy_n(pixel(sample.scratch, row, left - right), (end - left) * channels_,
                    pixel(sample.values, y, left));
      }
      for (Index count = 0; reflects && count < std::abs(right); ++count) {
        const Index x = right > 0 ? count : end + count;
        std::copy_n(pixel(sample.scratch, row, reflected(x - right, width_)), channels_,
                    pixel(sample.values, y, x));
      }
    }
  }

 private:
  /// The edge itself is not repeated.
  static Index reflected(Index place, Index size) {
    return size - 1 - std::abs(size - 1 - std::abs(place));
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_random_crop, registry) {
  registry.add<netkiln::RandomCrop>("random_crop");
}
