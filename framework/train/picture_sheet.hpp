#pragma once

#include "train/picture_tiles.hpp"

namespace netkiln {

/// A PNG file with each group's tiles side by side, and small ones enlarged. There is at least one
/// group.
std::string png_sheet(const std::vector<std::vector<PictureTile>>& groups, Index most_across);

}  // namespace netkiln
