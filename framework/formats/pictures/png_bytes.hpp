#pragma once

#include <cstdint>
#include <netkiln/shape.hpp>
#include <string>
#include <string_view>

namespace netkiln {

/// A PNG file of red, green and blue bytes, with a comment before its pixels.
std::string png_bytes(Index height, Index width, const std::uint8_t* pixels,
                      std::string_view comment);

}  // namespace netkiln
