#include <cmath>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "colours.hpp"
#include "warps.hpp"

namespace netkiln {
namespace {

struct RandAugment : WarpingTransform {
  Index count = 2;
  float magnitude = 9;
  float fill = 0;
  std::vector<std::string> operations{"identity",     "shear_x",   "shear_y",    "translate_x",
                                      "translate_y",  "rotate",    "brightness", "color",
                                      "contrast",     "sharpness", "posterize",  "solarize",
                                      "autocontrast", "equalize"};

  static void describe(Spec<RandAugment>& spec) {
    using T = RandAugment;
    spec.summary(
        "RandAugment: a few geometric or colour changes, drawn for each image, whose values must "
        "be from 0 to 1.");
    spec.option("count", &T::count, "Changes for each image.").at_least(1).at_most(100);
    spec.option("magnitude", &T::magnitude, "Their strength, on torchvision's scale.")
        .at_least(0)
        .at_most(30);
    spec.option("fill", &T::fill, "The value of the pixels that come into view.")
        .at_least(0)
        .at_most(1);
    spec.option("operations", &T::operations, "The changes to draw from.").one_of(T().operations);
  }

  void validate() const override {
    if (operations.empty()) {
      throw InputError::in_option("operations", "it has no operation to draw", "list some");
    }
  }

  void apply(const Sample& sample) const override {
    if (!sample.is_target) {
      Colours::require_channels(channels_);
      Colours{sample.values, channels_}.require_range("rand_augment");
    }
    for (Index number = 0; number < count; ++number) {
      const Random random = sample.random.fork(number);
      const std::string& operation = operations[random.below(std::ssize(operations), 0)];
      const float strength = (random.fork(0).uniform(0) < 0.5F ? -magnitude : magnitude) / 30;
      move(sample, operation, strength);
      if (!sample.is_target) {
        recolour(sample, operation, 1 + 0.9F * strength);
      }
    }
  }

 private:
  static Index level_of(float value) {
    return static_cast<Index>(std::floor(std::clamp(value, 0.0F, 1.0F) * 255 + 0.5F));
  }

  void move(const Sample& sample, std::string_view operation, float strength) const {
    const auto shift = [strength](Index side) {
      return std::trunc(150.0F / 331 * static_cast<float>(side) * strength);
    };
    if (operation == "shear_x") {
      warp(sample, {1, 0.3F * strength, 0, 0, 1, 0}, fill);
    } else if (operation == "shear_y") {
      warp(sample, {1, 0, 0, 0.3F * strength, 1, 0}, fill);
    } else if (operation == "translate_x") {
      warp(sample, {1, 0, shift(width_), 0, 1, 0}, fill);
    } else if (operation == "translate_y") {
      warp(sample, {1, 0, 0, 0, 1, shift(height_)}, fill);
    } else if (operation == "rotate") {
      warp(sample, rotation_by(30 * strength), fill);
    }
  }

  void recolour(const Sample& sample, std::string_view operation, float factor) const {
    const Colours image{sample.values, channels_};
    if (operation == "brightness") {
      image.brighten(factor);
    } else if (operation == "color") {
      image.saturate(factor);
    } else if (operation == "contrast") {
      image.add_contrast(factor);
    } else if (operation == "sharpness") {
      sharpen(sample, factor);
    } else if (operation == "posterize") {
      const auto lost_bits = static_cast<Index>(std::floor(magnitude / 7.5F + 0.5F));
      for (float& value : sample.values) {
        value = static_cast<float>(level_of(value) >> lost_bits << lost_bits) / 255;
      }
    } else if (operation == "solarize") {
      for (float& value : sample.values) {
        value = value >= 1 - magnitude / 30 ? 1 - value : value;
      }
    } else if (operation == "autocontrast" || operation == "equalize") {
      for (Index channel = 0; channel < channels_; ++channel) {
        spread_levels(sample.values.subspan(channel), operation == "equalize");
      }
    }
  }

  /// Away from a blurred copy. The border stays.
  void sharpen(const Sample& sample, float factor) const {
    std::ranges::copy(sample.values, sample.scratch.begin());
    for (Index y = 1; y + 1 < height_; ++y) {
      for (Index at = channels_; at < (width_ - 1) * channels_; ++at) {
        float sum = 4 * pixel(sample.scratch, y, 0)[at];
        for (Index near = 0; near < 9; ++near) {
          sum += pixel(sample.scratch, y - 1 + near / 3, 0)[at + (near % 3 - 1) * channels_];
        }
        Colours::blend({pixel(sample.values, y, 0) + at, 1}, sum / 13, factor);
      }
    }
  }

  /// Stretches the channel that starts at the first value over all levels: in a straight line, or
  /// so that each level has about as many pixels.
  void spread_levels(std::span<float> values, bool equalizes) const {
    std::array<Index, 257> below{};
    float low = 1;
    float high = 0;
    for (Index at = 0; at < std::ssize(values); at += channels_) {
      ++below[level_of(values[at]) + 1];
      low = std::min(low, values[at]);
      high = std::max(high, values[at]);
    }
    std::partial_sum(below.begin(), below.end(), below.begin());
    const Index each = below[level_of(high)] / 255;
    for (Index at = 0; at < std::ssize(values); at += channels_) {
      if (equalizes && each > 0) {
        const Index level = (below[level_of(values[at])] + each / 2) / each;
        values[at] = static_cast<float>(std::min<Index>(level, 255)) / 255;
      } else if (!equalizes && high > low) {
        values[at] = (values[at] - low) / (high - low);
      }
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_rand_augment, registry) {
  registry.add<netkiln::RandAugment>("rand_augment");
}
