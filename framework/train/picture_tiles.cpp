#include "train/picture_tiles.hpp"

#include <algorithm>
#include <cmath>

#include "weights/image_form.hpp"

namespace netkiln {
namespace {

constexpr Index most_drawn_channels = 8;

/// Okabe and Ito's, which colour-blind readers can tell apart. The first class is black.
constexpr std::array<Colour, 8> class_colours{{{0, 0, 0},
                                               {230, 159, 0},
                                               {86, 180, 233},
                                               {0, 158, 115},
                                               {240, 228, 66},
                                               {0, 114, 178},
                                               {213, 94, 0},
                                               {204, 121, 167}}};

}  // namespace

std::optional<Shape> picture_shape(Shape shape) {
  shape.dims.resize(shape.rank() == 2 ? 3 : shape.rank(), 1);
  return shape.is_image() && shape[0] > 1 && shape[1] > 1 ? std::optional(shape) : std::nullopt;
}

Levels levels_of(std::span<const double> values) {
  const auto [lowest, highest] = std::ranges::minmax(values);
  if (lowest >= 0 && highest <= 255) {
    return {0, highest <= 1 ? 1 : (highest > 63 ? 255 : highest)};
  }
  return {lowest, highest > lowest ? highest : lowest + 1};
}

void add_tiles(const Shape& shape, std::span<const double> values, Levels levels,
               std::vector<PictureTile>& tiles) {
  const Index channels = shape[2];
  for (Index first = 0; first < (channels == 3 ? 1 : std::min(channels, most_drawn_channels));
       ++first) {
    PictureTile& tile = tiles.emplace_back(PictureTile{shape[0], shape[1]});
    for (Index pixel = 0; pixel < shape[0] * shape[1]; ++pixel) {
      Colour& colour = tile.pixels.emplace_back();
      for (Index i = 0; i < 3; ++i) {
        const double share =
            (values[pixel * channels + (channels == 3 ? i : first)] - levels.black) /
            (levels.white - levels.black);
        colour.at(i) =
            static_cast<std::uint8_t>(std::lround(255 * (share > 0 ? std::min(share, 1.0) : 0)));
      }
    }
  }
}

std::optional<Levels> add_input_tiles(const Encoding& encoding, const Split& split, Index input,
                                      Index row, std::vector<PictureTile>& tiles) {
  const std::optional<Shape> shape = picture_shape(encoding.inputs[input].shape());
  if (!shape) {
    return std::nullopt;
  }
  std::vector<float> scaled(shape->size());
  split.gather_input(input, {&row, 1}, {scaled.data(), 1, shape->size()});
  std::vector<double> values(scaled.begin(), scaled.end());
  if (const auto form = ImageForm::in(encoding.inputs[input].columns[0]->column().reading)) {
    for (std::size_t at = 0; at < values.size(); ++at) {
      values[at] =
          std::clamp(values[at] * form->deviations[at % 3] + form->means[at % 3], 0.0, 1.0);
    }
  }
  for (double& value : values) {
    value = std::round(value / encoding.inputs[input].columns[0]->adjustment().scale * 1e4) / 1e4;
  }
  add_tiles(*shape, values, levels_of(values), tiles);
  return levels_of(values);
}

PictureTile class_tile(const Shape& shape, std::span<const Index> classes) {
  PictureTile tile{shape[0], shape[1]};
  for (const Index label : classes.first(tile.height * tile.width)) {
    tile.pixels.push_back(
        class_colours.at(label == 0 ? 0 : 1 + (label - 1) % (class_colours.size() - 1)));
  }
  return tile;
}

}  // namespace netkiln
