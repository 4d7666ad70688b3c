#pragma once

#include <netkiln/matmul.hpp>

// A matmul in 16-bit integers. The depth is cut into stretches. In each, every line, be it a row of
// the left side or a column of the right, is scaled so that its Euclidean length is under 2^15.5.
// By Cauchy-Schwarz no sum then leaves 32 bits, so each is exact, in any order and on any CPU.
//
// A rounded line is its pairs and then its scale. A pair is two integers in a float's 32 bits: the
// values at depths k and k + 8 of a group of 16, which takes no shuffling of lanes.

namespace netkiln::kernels {

class Lookahead;

namespace int16 {

constexpr Index longest_stretch = 256;
constexpr Index group_depth = 16;
constexpr Index group_pairs = group_depth / 2;
/// From one rounded row to the next.
constexpr Index row_stride = longest_stretch / 2 + 16;

/// An integer of this size stands for its line's scale. Any finite line then has a finite scale,
/// and two scales' product leaves the floats' range only where the result is about to.
constexpr float unit_integer = 2048;
/// Rounding 256 values lengthens a line by at most 8, and 46,340² is the last square below 2^31.
constexpr float scale_per_length = unit_integer / 46'330;
constexpr float scale_per_value = unit_integer / 32'767;

/// One stretch of `result = start + left × right`, for one whole panel of columns.
struct Product {
  /// Rounded rows, `row_stride` apart.
  const float* left;
  /// Rounded columns, side by side.
  const float* panel;
  Index pairs;
  Matrix result;
  /// As in kernels::Product.
  ConstMatrix start;
};

struct Kernels {
  using Multiply = void (*)(const Product&, Lookahead& next_panel, Lookahead& next_left);

  Index panel_width;
  /// Both take contiguous rows and a depth of whole groups, and give the same bits. They leave a
  /// scale of 0 where the squares are not well within the floats' range.
  void (*round_rows)(ConstMatrix lines, Matrix rounded);
  /// For a multiple of 8 columns.
  void (*round_columns)(ConstMatrix lines, Matrix rounded);
  Multiply multiply;
  /// The same with VNNI's instruction. Null unless the unit may have that.
  Multiply multiply_vnni;
};

}  // namespace int16
}  // namespace netkiln::kernels
