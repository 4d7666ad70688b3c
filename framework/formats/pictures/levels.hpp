#pragma once

#include <span>

#include "formats/picture.hpp"

namespace netkiln {

/// What the choice of levels needs to know of one picture, in the units of its samples.
struct PictureTones {
  bool is_deep = false;
  bool is_transparent = false;
  float full = 255;
  /// Of a deep picture: its extremes, and those that three pixels in a line reach, which leaves
  /// out a sensor's hot and dead pixels.
  float least = 0;
  float most = 0;
  float low = 0;
  float high = 0;
  /// Of a transparent picture: the brightness of what can be seen.
  double mean = 0;
  double variance = 0;
};

PictureTones tones_of(const Picture& picture);

/// The samples that the deep pictures use, but for a few far ones. Empty if that is most of their
/// type's range.
std::vector<float> choose_range(std::span<const PictureTones> pictures);

/// White, unless a transparent picture would hardly show on it and another grey does better.
Index choose_background(std::span<const PictureTones> pictures, const std::vector<float>& range);

}  // namespace netkiln
