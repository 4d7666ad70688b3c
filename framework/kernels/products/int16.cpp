#include <netkiln/rounded.hpp>
#include <utility>

#include "kernels/cpu.hpp"
#include "kernels/products/int16_rounding.hpp"
#include "kernels/record.hpp"

// A stretch of a block of rows stays in the second-level cache, and meets one panel after another
// in the first. Where and when a side is rounded changes no bit.

namespace netkiln {
namespace kernels {
namespace {

constexpr Index widest_int16_panel = 32;
constexpr Index most_int16_rows = 264;
/// Of a side that a thread keeps for its next matmul.
constexpr Index most_kept_values = Index{1} << 23;

thread_local Staging int16_rows_staging;
thread_local Staging int16_panel_staging;
thread_local Staging int16_edge_staging;

/// The stretches of a depth are about equal.
Index stretch_of(Index depth) {
  return even_width(depth, int16::longest_stretch, int16::group_depth);
}

/// A rounded column has so many pairs and scales.
Index rounded_length(Index depth) {
  return int16::pairs_in(depth) + divide_up(depth, int16::longest_stretch);
}

/// The panel of the stretch that starts at `top`, from `column` on.
float* panel_at(const RoundedMatrix& matrix, Index top, Index column) {
  const Index stretch = stretch_of(matrix.rows);
  return matrix.data +
         top / stretch * (stretch / 2 + 1) * round_up(matrix.columns, unit().int16.panel_width) +
         (int16::pairs_in(std::min(stretch, matrix.rows - top)) + 1) * column;
}

/// A side that several tasks multiply by is rounded once by each thread.
struct KeptSide {
  Staging staging;
  ConstMatrix source = {};

  static bool fits(ConstMatrix side) { return side.rows * side.columns <= most_kept_values; }
  /// Whether it is there already. If not, the caller must round it.
  bool holds(ConstMatrix side) { return is_known_as(side, std::exchange(source, side)); }
};

thread_local KeptSide kept_left_side;
thread_local KeptSide kept_right_side;

/// Without data, each panel is rounded where the last one was.
struct RightSide {
  RoundedMatrix rounded = {};
  /// Its column that is the product's first.
  Index first = 0;
  bool is_ready = false;
};

/// The result has the panel's columns from `skipped` on, and may end before the panel does.
void multiply_panel(int16::Product product, Index skipped, Lookahead next_panel,
                    Lookahead& next_left) {
  const int16::Kernels& kernels = unit().int16;
  const auto multiply = has_vnni() ? kernels.multiply_vnni : kernels.multiply;
  const Matrix result = product.result;
  if (result.columns == kernels.panel_width) {
    return multiply(product, next_panel, next_left);
  }
  product.result = int16_edge_staging.matrix(result.rows, kernels.panel_width);
  const Matrix wanted = product.result.column_range(skipped, result.columns);
  if (product.start.data != nullptr) {
    unit().copy(product.start, wanted);
    product.start = product.result;
  }
  multiply(product, next_panel, next_left);
  unit().copy(wanted, result);
}

/// The stretch of some rows that starts at `top`, whose left side is rounded.
void multiply_stretch(const Product& rows, Index top, Index depth, const float* left,
                      const RightSide& right, Lookahead next_left) {
  const Product stretch = rows.depths(top, depth);
  const Index width = unit().int16.panel_width;
  const Index pairs = int16::pairs_in(depth);
  const Index size = (pairs + 1) * width;
  const bool has_room = right.rounded.data != nullptr;
  Index skipped = right.first % width;
  float* panel = has_room ? panel_at(right.rounded, top, right.first - skipped)
                          : int16_panel_staging.room_for(size);
  const float* deeper = has_room && top + depth < rows.left.columns
                            ? panel_at(right.rounded, top + depth, right.first - skipped)
                            : panel;
  const Index columns = stretch.result.columns;
  for (Index column = 0; column < columns; panel += has_room ? size : 0, skipped = 0) {
    const Product part = stretch.columns(column, std::min(width - skipped, columns - column));
    const Index end = column + part.result.columns;
    Lookahead next_panel({end < columns ? panel + size : deeper, 1, size, size});
    if (!right.is_ready) {
      int16::round_panel(part.right, panel);
      next_panel = panel_after(rows.right, {top, depth, column, width});
    }
    multiply_panel({left, panel, pairs, part.result, part.start}, skipped, next_panel, next_left);
    column = end;
  }
}

/// Each piece is rounded just before its first use, and so can be fetched during the piece before.
void multiply_stretches(const Product& product, RightSide right) {
  note("netkiln:int16");
  const auto& [left, source, result, start] = product;
  const Index stretch = stretch_of(left.columns);
  const Index block = even_width(left.rows, most_int16_rows, 6);
  const bool is_kept = left.stamp != 0 && KeptSide::fits(left);
  float* rounded = is_kept ? kept_left_side.staging.room_for(divide_up(left.columns, stretch) *
                                                             left.rows * int16::row_stride)
                           : int16_rows_staging.room_for(block * int16::row_stride);
  const bool is_ready = is_kept && kept_left_side.holds(left);
  const auto piece = [&product, block, stretch](Index row, Index top) {
    const ConstMatrix all = product.left;
    return all.row_range(row, std::min(block, all.rows - row))
        .column_range(top, std::min(stretch, all.columns - top));
  };
  for (Index row = 0; row < left.rows; row += block) {
    const Index count = std::min(block, left.rows - row);
    const Product rows{left.row_range(row, count), source, result.row_range(row, count),
                       start.data == nullptr ? start : start.row_range(row, count)};
    for (Index top = 0; top < left.columns; top += stretch) {
      const Index size = count * int16::row_stride;
      const bool goes_deeper = top + stretch < left.columns;
      if (!is_ready) {
        int16::round_rows(piece(row, top), rounded);
      }
      Lookahead next;
      if (goes_deeper || row + block < left.rows) {
        next =
            Lookahead(is_ready ? ConstMatrix{rounded + size, 1, size, size}
                               : (goes_deeper ? piece(row, top + stretch) : piece(row + block, 0)));
      }
      multiply_stretch(rows, top, piece(row, top).columns, rounded, right, next);
      rounded += is_kept ? size : 0;
    }
    right.is_ready = right.rounded.data != nullptr;
  }
}

}  // namespace

void multiply_int16(const Product& product) {
  const ConstMatrix source = product.right;
  RightSide right{{nullptr, source.rows, source.columns}};
  if ((source.stamp != 0 || product.left.rows > most_int16_rows) && KeptSide::fits(source)) {
    right.rounded.data = kept_right_side.staging.room_for(
        rounded_length(source.rows) * round_up(source.columns, widest_int16_panel));
    right.is_ready = kept_right_side.holds(source);
  }
  multiply_stretches(product, right);
}

}  // namespace kernels

Index RoundedMatrix::size() const {
  using namespace kernels;
  return Shape{rounded_length(rows), round_up(columns, widest_int16_panel)}.size();
}

void RoundedMatrix::fill(ConstMatrix source) const {
  using namespace kernels;
  const Index width = unit().int16.panel_width;
  const Index stretch = stretch_of(rows);
  const auto fill_panel = [&](Index top, Index first) {
    int16::round_panel(source.row_range(top, std::min(stretch, rows - top))
                           .column_range(first, std::min(width, columns - first)),
                       panel_at(*this, top, first));
  };
  // In the order in which the source lies in memory.
  const Index stretches = divide_up(rows, stretch);
  const Index panels = divide_up(columns, width);
  for (Index number = 0; number < stretches * panels; ++number) {
    if (source.row_stride == 1) {
      fill_panel(number % stretches * stretch, number / stretches * width);
    } else {
      fill_panel(number / panels * stretch, number % panels * width);
    }
  }
}

void RoundedMatrix::multiply(ConstMatrix left, Index first, Matrix product,
                             ConstMatrix start) const {
  kernels::multiply_stretches({left, {data, rows, product.columns, 0, 0}, product, start},
                              {*this, first, true});
}

}  // namespace netkiln
