#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/error.hpp>
#include <netkiln/shape.hpp>
#include <span>

namespace netkiln {

/// A grey or RGB image with values from 0 to 1, and the changes that torchvision makes to one.
struct Colours {
  std::span<float> values;
  Index channels;

  static void require_channels(Index count) {
    if (count != 1 && count != 3) {
      throw InputError(
          fmt::format("it needs grey or RGB images, but these have {} channels", count),
          "remove it");
    }
  }

  /// Any other range would be cut off without a sign.
  void require_range(const char* transform) const {
    constexpr float slack = 1e-3F;
    if (const auto [low, high] = std::ranges::minmax(values); low < -slack || high > 1 + slack) {
      throw InputError(fmt::format("'{}' needs values from 0 to 1, but an image has {:g}",
                                   transform, low < -slack ? low : high),
                       "set dataset.scale to bring them there, standardize in the model, and add "
                       "noise after it");
    }
  }

  void brighten(float factor) const { blend(values, 0, factor); }

  void add_contrast(float factor) const {
    double sum = 0;
    for (Index at = 0; at < std::ssize(values); at += channels) {
      sum += grey(at);
    }
    blend(values, static_cast<float>(sum * static_cast<double>(channels) / values.size()), factor);
  }

  void saturate(float factor) const {
    for (Index at = 0; channels == 3 && at < std::ssize(values); at += 3) {
      blend(values.subspan(at, 3), grey(at), factor);
    }
  }

  /// By this share of the colour wheel.
  void turn_hue(float share) const {
    for (Index at = 0; channels == 3 && share != 0 && at < std::ssize(values); at += 3) {
      const std::span<float> rgb = values.subspan(at, 3);
      const Index lead = std::ranges::max_element(rgb) - rgb.begin();
      const float high = rgb[lead];
      const float range = high - std::ranges::min(rgb);
      if (range == 0) {
        continue;
      }
      // In sixths of the wheel, on which red, green and blue lie at 0, 2 and 4.
      const float hue = static_cast<float>(2 * lead) +
                        (rgb[(lead + 1) % 3] - rgb[(lead + 2) % 3]) / range + 6 * share;
      for (Index i = 0; i < 3; ++i) {
        const float turn = hue - static_cast<float>(2 * i);
        const float distance = std::abs(turn - 6 * std::floor(turn / 6 + 0.5F));
        rgb[i] = high - range * std::clamp(distance - 1, 0.0F, 1.0F);
      }
    }
  }

  /// Moves values away from another by a factor, or with one below 1 towards it.
  static void blend(std::span<float> some, float other, float factor) {
    for (float& value : some) {
      value = std::clamp(other + factor * (value - other), 0.0F, 1.0F);
    }
  }

 private:
  float grey(Index at) const {
    return channels == 1 ? values[at]
                         : 0.2989F * values[at] + 0.587F * values[at + 1] + 0.114F * values[at + 2];
  }
};

}  // namespace netkiln
