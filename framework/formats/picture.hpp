#pragma once

#include <cstdint>
#include <netkiln/shape.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// Height × width × channels bytes, with 1 channel for grey and 3 for colour.
struct Picture {
  Index height = 0;
  Index width = 0;
  Index channels = 0;
  std::vector<std::uint8_t> pixels = {};
};

/// Whether a file that starts with these bytes is a PNG or a JPEG.
bool starts_like_picture(std::string_view bytes);

/// Upright as its EXIF data says, and on white where it is transparent. Throws InputError.
Picture read_picture(const std::string& path);

/// Writes the picture, stretched to `shape` with a triangle filter and given its channels.
void fit_picture(Picture picture, const Shape& shape, std::uint8_t* pixels);

}  // namespace netkiln
