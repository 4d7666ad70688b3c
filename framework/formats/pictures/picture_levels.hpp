#pragma once

#include <netkiln/shape.hpp>
#include <vector>

namespace netkiln {

/// How pictures that are transparent, or deeper than 8 bits, become opaque bytes.
struct PictureLevels {
  /// The grey behind transparent pixels.
  Index background = 255;
  /// The deep samples that become 0 and 255. If empty, they are 0 and the largest of their type, or
  /// 1 for floats.
  std::vector<float> range = {};

  bool operator==(const PictureLevels&) const = default;
};

}  // namespace netkiln
