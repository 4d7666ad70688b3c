#pragma once

#include <netkiln/shape.hpp>
#include <vector>

#include "weights/image_form.hpp"

namespace netkiln {

/// How pictures that are transparent, or deeper than 8 bits, become opaque bytes.
struct PictureLevels {
  /// As a background: transparent pixels show the colours that they have, as Pillow gives them to
  /// a pretrained model.
  static constexpr Index own_colours = -1;

  /// The grey behind transparent pixels.
  Index background = 255;
  /// The deep samples that become 0 and 255. If empty, they are 0 and the largest of their type, or
  /// 1 for floats.
  std::vector<float> range = {};
  /// A pretrained model's, which crops a picture in place of stretching it.
  std::optional<ImageForm> form = {};

  bool operator==(const PictureLevels&) const = default;
};

}  // namespace netkiln
