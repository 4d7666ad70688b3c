#include <algorithm>
#include <cmath>
#include <netkiln/portable.hpp>

#include "image_transform.hpp"

namespace netkiln {
namespace {

struct RandomErase : ImageTransform {
  float probability = 0.5F;
  float min_area = 0.02F;
  float max_area = 0.33F;
  float max_aspect_ratio = 3.3F;
  float fill = 0;

  static void describe(Spec<RandomErase>& spec) {
    using T = RandomErase;
    spec.summary("Blanks a random rectangle in some of the images.");
    spec.option("probability", &T::probability, "The chance that an image has one.")
        .at_least(0)
        .at_most(1);
    spec.option("min_area", &T::min_area, "Its smallest area, as a fraction of the image.")
        .above(0)
        .below(1);
    spec.option("max_area", &T::max_area, "Its largest area, as a fraction of the image.")
        .above(0)
        .below(1);
    spec.option("max_aspect_ratio", &T::max_aspect_ratio,
                "Its long side over its short side, at most.")
        .at_least(1);
    spec.option("fill", &T::fill, "The value written there.");
  }

  void validate() const override {
    if (min_area > max_area) {
      throw InputError::in_option("min_area", "'min_area' is above 'max_area'",
                                  "set both, with the smaller share as 'min_area'");
    }
  }

  void apply(const Sample& sample) const override {
    if (sample.random.uniform(0) >= probability) {
      return;
    }
    // A rectangle that does not fit is drawn again, as often as torchvision tries.
    constexpr Index attempts = 10;
    for (Index attempt = 0; attempt < attempts; ++attempt) {
      if (erase_if_it_fits(sample.values, sample.random.fork(attempt))) {
        return;
      }
    }
  }

 private:
  bool erase_if_it_fits(std::span<float> image, const Random& random) const {
    const double area =
        static_cast<double>(height_ * width_) * std::lerp(min_area, max_area, random.uniform(0));
    const double aspect = portable::pow(max_aspect_ratio, 2 * random.uniform(1) - 1);
    const double exact_rows = std::round(std::sqrt(area * aspect));
    const double exact_columns = std::round(std::sqrt(area / aspect));
    if (exact_rows >= static_cast<double>(height_) ||
        exact_columns >= static_cast<double>(width_)) {
      return false;
    }
    const auto rows = static_cast<Index>(exact_rows);
    const auto columns = static_cast<Index>(exact_columns);
    const Index top = random.below(height_ - rows + 1, 0);
    const Index left = random.below(width_ - columns + 1, 1);
    for (Index y = top; y < top + rows; ++y) {
      std::fill_n(pixel(image, y, left), columns * channels_, fill);
    }
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_random_erase, registry) {
  registry.add<netkiln::RandomErase>("random_erase");
}
