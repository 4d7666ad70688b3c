#include "train/picture_sheet.hpp"

#include <algorithm>

#include "formats/pictures/png_bytes.hpp"
#include "support/output.hpp"

namespace netkiln {
namespace {

constexpr Index tile_side = 84;
constexpr Index sheet_width = 1500;

Index zoom(const PictureTile& tile) {
  return std::max<Index>(1, tile_side / std::max(tile.height, tile.width));
}

}  // namespace

std::string png_sheet(const std::vector<std::vector<PictureTile>>& groups, Index most_across) {
  constexpr Index gap = 2;
  Index group_width = 4 * gap;
  Index group_height = 0;
  for (const PictureTile& tile : groups.at(0)) {
    group_width += tile.width * zoom(tile) + gap;
    group_height = std::max(group_height, tile.height * zoom(tile) + 4 * gap);
  }
  const Index count = std::ssize(groups);
  const Index across =
      std::clamp<Index>(sheet_width / group_width, 1, std::min(count, most_across));
  const Index width = across * group_width;
  const Index height = (count + across - 1) / across * group_height;
  std::vector<Colour> sheet(width * height, {255, 255, 255});
  for (Index number = 0; number < count; ++number) {
    Index corner = (number / across * group_height + 2 * gap) * width +
                   number % across * group_width + 2 * gap;
    for (const PictureTile& tile : groups[number]) {
      const Index factor = zoom(tile);
      for (Index y = 0; y < tile.height * factor; ++y) {
        for (Index x = 0; x < tile.width * factor; ++x) {
          sheet[corner + y * width + x] = tile.pixels[y / factor * tile.width + x / factor];
        }
      }
      corner += tile.width * factor + gap;
    }
  }
  return png_bytes(height, width, sheet[0].data(), output_signature);
}

}  // namespace netkiln
