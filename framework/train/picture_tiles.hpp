#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "data/split.hpp"

namespace netkiln {

using Colour = std::array<std::uint8_t, 3>;

struct PictureTile {
  Index height;
  Index width;
  std::vector<Colour> pixels = {};
};

struct Levels {
  double black;
  double white;
};

/// Height × width × channels, if it is a picture.
std::optional<Shape> picture_shape(Shape shape);
/// Bytes and values from 0 to 1 keep their usual black and white.
Levels levels_of(std::span<const double> values);

/// One colour tile, or a grey one for each of the first channels.
void add_tiles(const Shape& shape, std::span<const double> values, Levels levels,
               std::vector<PictureTile>& tiles);
/// The same for a row's input, if it is a picture. Returns its levels, in its own units.
std::optional<Levels> add_input_tiles(const Encoding& encoding, const Split& split, Index input,
                                      Index row, std::vector<PictureTile>& tiles);
/// A colour for each pixel's class.
PictureTile class_tile(const Shape& shape, std::span<const Index> classes);

}  // namespace netkiln
