#include <array>

#include "colours.hpp"
#include "image_transform.hpp"

namespace netkiln {
namespace {

struct ColorJitter : ImageTransform {
  float brightness = 0.4F;
  float contrast = 0.4F;
  float saturation = 0.4F;
  float hue = 0.1F;
  float probability = 1;
  float grayscale = 0;

  static void describe(Spec<ColorJitter>& spec) {
    using T = ColorJitter;
    spec.summary(
        "Changes the brightness, contrast, saturation and hue of images with values from 0 to 1, "
        "in a random order.");
    spec.option("brightness", &T::brightness, "Its factor differs from 1 by at most this.")
        .at_least(0);
    spec.option("contrast", &T::contrast, "The same for the contrast.").at_least(0);
    spec.option("saturation", &T::saturation, "The same for the saturation.").at_least(0);
    spec.option("hue", &T::hue, "The largest shift of hue, as a fraction of the colour wheel.")
        .at_least(0)
        .at_most(0.5);
    spec.option("probability", &T::probability, "The chance that an image gets these changes.")
        .at_least(0)
        .at_most(1);
    spec.option("grayscale", &T::grayscale, "The chance that it then loses its colours.")
        .at_least(0)
        .at_most(1);
  }

  void setup(const Shape& shape) override {
    ImageTransform::setup(shape);
    Colours::require_channels(channels_);
  }

  void apply(const Sample& sample) const override {
    const Colours image{sample.values, channels_};
    image.require_range("color_jitter");
    if (sample.random.uniform(4) < probability) {
      std::array<Index, 4> order{0, 1, 2, 3};
      sample.random.fork(0).shuffle(order);
      for (const Index kind : order) {
        change(image, kind, sample.random.uniform(kind));
      }
    }
    if (sample.random.uniform(5) < grayscale) {
      image.saturate(0);
    }
  }

 private:
  void change(const Colours& image, Index kind, float uniform) const {
    const auto factor = [uniform](float spread) {
      const float least = std::max(1 - spread, 0.0F);
      return least + (1 + spread - least) * uniform;
    };
    switch (kind) {
      case 0:
        return image.brighten(factor(brightness));
      case 1:
        return image.add_contrast(factor(contrast));
      case 2:
        return image.saturate(factor(saturation));
      default:
        return image.turn_hue(hue * (2 * uniform - 1));
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_color_jitter, registry) {
  registry.add<netkiln::ColorJitter>("color_jitter");
}
