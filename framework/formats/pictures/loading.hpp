#pragma once

#include <netkiln/formats.hpp>

#include "formats/pictures/rows.hpp"

// What folders of classes and a table's columns of pictures share.

namespace netkiln {

/// New pictures are decoded about so many bytes at a time.
inline constexpr Index picture_bytes_in_a_piece = 8 << 20;

std::vector<FoundOption> found_picture_options(const Shape& shape);

/// Also gives the levels that the options leave to these pictures. `wanted` is a pretrained model's
/// reading, or empty. If all the `sets` are given, small pictures of one size may keep it.
std::pair<PictureRows, PictureLevels> load_training_pictures(
    const PictureList& list, const Reading& wanted, const ImageOptions& options, bool labelled,
    std::vector<std::string>& notes, std::span<const PictureList> sets = {});

/// As a column keeps them.
Reading reading_of(const PictureLevels& levels);
/// The first column has the pictures, and keeps their levels for `levels_of`.
RawRows picture_columns(PictureRows pictures, const PictureLevels& levels);
PictureLevels levels_of(Column like);

/// Lists them all, with a remedy once after those that share it.
void refuse_failures(std::vector<Diagnostic> failures);

}  // namespace netkiln
