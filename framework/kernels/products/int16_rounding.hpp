#pragma once

#include "kernels/products/products.hpp"

// Each takes one stretch, with any strides.

namespace netkiln::kernels::int16 {

constexpr Index pairs_in(Index depth) { return round_up(depth, group_depth) / 2; }

/// Leaves them `row_stride` apart.
void round_rows(ConstMatrix rows, float* rounded);
/// Fills a whole panel, with zeros after the last of these columns.
void round_panel(ConstMatrix columns, float* panel);

}  // namespace netkiln::kernels::int16
