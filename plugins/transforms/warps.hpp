#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <netkiln/portable.hpp>
#include <numbers>

#include "image_transform.hpp"

namespace netkiln {

/// Where a pixel's value comes from: x' = [0] x + [1] y + [2], and y' = [3] x + [4] y + [5]. Both
/// are measured in pixels from the image's centre.
using Warp = std::array<float, 6>;

/// Turns the image anticlockwise.
inline Warp rotation_by(float degrees) {
  const float angle = degrees * (std::numbers::pi_v<float> / 180);
  const float cosine = portable::cos(angle);
  const float sine = portable::sin(angle);
  return {cosine, -sine, 0, sine, cosine, 0};
}

/// A transform that moves pixels by fractions of their width.
struct WarpingTransform : ImageTransform {
  bool moves_pixels() const override { return true; }

 protected:
  /// Interpolates bilinearly, or takes the nearest of classes. What lies outside is `fill`.
  void warp(const Sample& sample, const Warp& from, float fill) const {
    std::ranges::copy(sample.values, sample.scratch.begin());
    const auto last_x = static_cast<float>(width_ - 1);
    const auto last_y = static_cast<float>(height_ - 1);
    for (Index y = 0; y < height_; ++y) {
      for (Index x = 0; x < width_; ++x) {
        const float right = static_cast<float>(x) - last_x / 2;
        const float down = static_cast<float>(y) - last_y / 2;
        const float source_x = from[0] * right + from[1] * down + from[2] + last_x / 2;
        const float source_y = from[3] * right + from[4] * down + from[5] + last_y / 2;
        if (std::min(source_x, source_y) < -0.5F || source_x > last_x + 0.5F ||
            source_y > last_y + 0.5F) {
          std::fill_n(pixel(sample.values, y, x), channels_, sample.holds_classes ? 0 : fill);
        } else {
          interpolate(sample, std::clamp(source_y, 0.0F, last_y),
                      std::clamp(source_x, 0.0F, last_x), pixel(sample.values, y, x));
        }
      }
    }
  }

 private:
  void interpolate(const Sample& sample, float y, float x, float* to) const {
    const auto top = static_cast<Index>(y);
    const auto left = static_cast<Index>(x);
    const float down = y - static_cast<float>(top);
    const float right = x - static_cast<float>(left);
    const float* upper = pixel(sample.scratch, top, left);
    const float* lower = pixel(sample.scratch, std::min(top + 1, height_ - 1), left);
    const Index next = left + 1 < width_ ? channels_ : 0;
    if (sample.holds_classes) {
      std::copy_n((down > 0.5F ? lower : upper) + (right > 0.5F ? next : 0), channels_, to);
      return;
    }
    for (Index i = 0; i < channels_; ++i) {
      const float above = upper[i] + right * (upper[i + next] - upper[i]);
      const float below = lower[i] + right * (lower[i + next] - lower[i]);
      to[i] = above + down * (below - above);
    }
  }
};

}  // namespace netkiln
