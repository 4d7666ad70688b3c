#include "kernels/products/int16_rounding.hpp"

#include <bit>
#include <cmath>

// Lines are rounded as they lie in memory, along the vectors or across them. If the multiplication
// needs them the other way, it is the integers that are turned, since they are half as large.

namespace netkiln::kernels::int16 {
namespace {

thread_local Staging padded_lines_staging;
thread_local Staging turned_pairs_staging;

bool is_all_zeros(const float* line, Index stride, Index depth) {
  std::uint32_t bits = 0;
  for (Index at = 0; at < depth; ++at) {
    bits |= std::bit_cast<std::uint32_t>(line[at * stride]);
  }
  return bits << 1U == 0;
}

/// For a line that is tiny, huge or not finite, whose squares only doubles can hold. Returns its
/// scale. One of NaN makes all the line's results NaN, whatever its pairs are.
float round_in_doubles(const float* line, Index stride, Index depth, float* pairs, Index step) {
  double sum = 0;
  double largest = 0;
  for (Index at = 0; at < depth; ++at) {
    const double value = line[at * stride];
    sum += value * value;
    largest = std::max(largest, std::abs(value));
  }
  if (!std::isfinite(sum)) {
    return NAN;
  }
  const double least = std::max(std::sqrt(sum) * scale_per_length, largest * scale_per_value);
  // A denormal scale has few bits, so it must not be rounded down.
  const float scale =
      std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(least)) + 1);
  if (scale == 0) {
    return 0;  // Native arithmetic flushes those.
  }
  const auto integer = [&, factor = unit_integer / static_cast<double>(scale)](Index at) {
    const double value = line[at * stride] * factor;
    return static_cast<std::uint32_t>(static_cast<int>(value + std::copysign(0.5, value))) &
           0xffffU;
  };
  for (Index pair = 0; pair < depth / 2; ++pair) {
    const Index low = pair / group_pairs * group_depth + pair % group_pairs;
    pairs[pair * step] = std::bit_cast<float>(integer(low) | integer(low + group_pairs) << 16U);
  }
  return scale;
}

/// Rounds those of the rows that the unit has left without a scale.
void round_unusual(ConstMatrix lines, Matrix rounded) {
  for (Index row = 0; row < lines.rows; ++row) {
    const float* line = lines.data + row * lines.row_stride;
    float* pairs = rounded.data + row * rounded.row_stride;
    float& scale = pairs[lines.columns / 2 * rounded.column_stride];
    if (scale == 0 && !is_all_zeros(line, lines.column_stride, lines.columns)) {
      scale =
          round_in_doubles(line, lines.column_stride, lines.columns, pairs, rounded.column_stride);
    }
  }
}

/// A copy in the first-level cache, with zeros around it up to this size.
ConstMatrix padded(ConstMatrix source, Index rows, Index columns) {
  const Matrix all{padded_lines_staging.room_for(rows * columns), rows, columns, columns};
  if (source.rows < rows || source.columns < columns) {
    std::fill_n(all.data, rows * columns, 0.0F);
  }
  unit().copy(source, all.row_range(0, source.rows).column_range(0, source.columns));
  return all;
}

/// Into as many contiguous rows as `rounded` has.
void round_along(ConstMatrix lines, Matrix rounded) {
  if (lines.rows < rounded.rows || lines.columns % group_depth != 0) {
    lines = padded(lines, rounded.rows, round_up(lines.columns, group_depth));
  }
  unit().int16.round_rows(lines, rounded);
  round_unusual(lines, rounded);
}

/// Into as many columns as `rounded` has.
void round_across(ConstMatrix lines, Matrix rounded) {
  lines = padded(lines, round_up(lines.rows, group_depth), rounded.columns);
  unit().int16.round_columns(lines, rounded);
  round_unusual(lines.transposed(), rounded.transposed());
}

}  // namespace

void round_rows(ConstMatrix rows, float* rounded) {
  constexpr Index at_once = 16;
  const Matrix all{rounded, rows.rows, pairs_in(rows.columns) + 1, row_stride};
  for (Index first = 0; first < rows.rows; first += at_once) {
    const Index count = std::min(at_once, rows.rows - first);
    if (rows.column_stride == 1) {
      round_along(rows.row_range(first, count), all.row_range(first, count));
    } else {
      const Matrix turned = turned_pairs_staging.matrix(all.columns, at_once);
      round_across(rows.row_range(first, count).transposed(), turned);
      unit().copy(turned.column_range(0, count).transposed(), all.row_range(first, count));
    }
  }
}

void round_panel(ConstMatrix columns, float* panel) {
  const Index width = unit().int16.panel_width;
  const Matrix all{panel, pairs_in(columns.rows) + 1, width, width};
  if (columns.row_stride == 1) {
    const Matrix turned = turned_pairs_staging.matrix(width, all.rows);
    round_along(columns.transposed(), turned);
    unit().copy(turned.transposed(), all);
  } else {
    round_across(columns, all);
  }
}

}  // namespace netkiln::kernels::int16
