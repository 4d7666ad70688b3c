#pragma once

#include <cstdint>
#include <netkiln/shape.hpp>
#include <string>
#include <vector>

#include "formats/pictures/picture_levels.hpp"

namespace netkiln {

/// Height × width × channels samples as a file has them: 1 channel for grey or 3 for colour, and
/// one more, for opacity, if any pixel is transparent.
struct Picture {
  Index height = 0;
  Index width = 0;
  Index channels = 0;
  /// The samples are in one of these two. Counts are those that bytes cannot hold.
  std::vector<std::uint8_t> pixels = {};
  std::vector<float> counts = {};
  /// The largest sample of their type, or 1 for floats.
  float full = 255;
  /// Whether the file goes on with more pages or frames, which are not read.
  bool has_more = false;

  bool is_transparent() const { return channels % 2 == 0; }
  Index colours() const { return channels < 3 ? 1 : 3; }
};

/// A PNG, JPEG, TIFF, BMP or WebP file, whatever its name, upright as its EXIF or XMP data says.
/// No gamma or colour profile is applied. Throws InputError.
Picture read_picture(const std::string& path);

/// Opaque bytes. A picture that is so already does not depend on `levels`.
Picture flattened(Picture picture, const PictureLevels& levels);

/// Writes a flattened picture, stretched to `shape` with a triangle filter and given its channels.
void fit_picture(Picture picture, const Shape& shape, std::uint8_t* pixels);

}  // namespace netkiln
