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

/// The panel of the stretch that starts at `top`, from `column` on.
float* panel_at(const RoundedMatrix& matrix, Index top, Index column) {
  const Index stretch = stretch_of(matrix.rows);
  return matrix.data +
         top / stretch * (stretch / 2 + 1) * round_up(matrix.columns, unit().int16.panel_width) +
         (int16::pairs_in(std::min(stretch, matrix.rows - top)) + 1) * column;
}

/// A side that several tasks multiply by is rounded once by each thread.
class KeptSide {
 public:
  static bool fits(ConstMatrix side) { return side.rows * side.columns <= most_kept_values; }

  /// Stretch after stretch, each with all the rows.
  const float* as_left(ConstMatrix left) {
    const Index stretch = stretch_of(left.columns);
    const Index size = left.rows * int16::row_stride;
    float* const data = staging_.room_for(divide_up(left.columns, stretch) * size);
    if (!is_known_as(left, std::exchange(source_, left))) {
      for (Index top = 0; top < left.columns; top += stretch) {
        int16::round_rows(left.column_range(top, std::min(stretch, left.columns - top)),
                          data + top / stretch * size);
      }
    }
    return data;
  }

  RoundedMatrix as_right(ConstMatrix right) {
    RoundedMatrix rounded{nullptr, right.rows, right.columns};
    rounded.data = staging_.room_for(rounded.size());
    if (!is_known_as(right, std::exchange(source_, right))) {
      rounded.fill(right);
    }
    return rounded;
  }

 private:
  Staging staging_;
  ConstMatrix source_ = {};
};

thread_local KeptSide kept_left_side;
thread_local KeptSide kept_right_side;

/// The result has the panel's columns from `skipped` on, and may end before the panel does.
void multiply_panel(int16::Product product, Index skipped, Lookahead next) {
  const int16::Kernels& kernels = unit().int16;
  const auto multiply = has_vnni() ? kernels.multiply_vnni : kernels.multiply;
  const Matrix result = product.result;
  if (result.columns == kernels.panel_width) {
    return multiply(product, next);
  }
  product.result = int16_edge_staging.matrix(result.rows, kernels.panel_width);
  const Matrix wanted = product.result.column_range(skipped, result.columns);
  if (product.start.data != nullptr) {
    unit().copy(product.start, wanted);
    product.start = product.result;
  }
  multiply(product, next);
  unit().copy(wanted, result);
}

/// One stretch, whose left side is rounded, with a right side that is rounded a panel at a time.
void multiply_unrounded(const float* left, const Product& whole, Index top,
                        const Product& stretch) {
  const Index width = unit().int16.panel_width;
  const Index pairs = int16::pairs_in(stretch.right.rows);
  float* const panel = int16_panel_staging.room_for((pairs + 1) * width);
  for (Index column = 0; column < stretch.result.columns; column += width) {
    const Product part = stretch.columns(column, std::min(width, stretch.result.columns - column));
    int16::round_panel(part.right, panel);
    multiply_panel({left, panel, pairs, part.result, part.start}, 0,
                   panel_after(whole.right, {top, stretch.right.rows, column, width}));
  }
}

/// The same with the columns of a rounded right side from `first` on.
void multiply_rounded(const float* left, const RoundedMatrix& right, Index top, Index first,
                      const Product& stretch) {
  const Index width = unit().int16.panel_width;
  const Index pairs = int16::pairs_in(stretch.left.columns);
  const Index size = (pairs + 1) * width;
  Index skipped = first % width;
  const float* panel = panel_at(right, top, first - skipped);
  for (Index column = 0; column < stretch.result.columns; panel += size, skipped = 0) {
    const Product part =
        stretch.columns(column, std::min(width - skipped, stretch.result.columns - column));
    column += part.result.columns;
    const Index deeper = top + stretch.left.columns;
    const float* next =
        column < stretch.result.columns
            ? panel + size
            : panel_at(right, deeper < right.rows ? deeper : 0, first - first % width);
    multiply_panel({left, panel, pairs, part.result, part.start}, skipped,
                   Lookahead({next, 1, size, size}));
  }
}

/// If `right` has data, its columns from `first` on stand for the product's right side.
void multiply_stretches(const Product& product, const RoundedMatrix& right, Index first) {
  note("netkiln:int16");
  const auto& [left, source, result, start] = product;
  const float* kept =
      left.stamp != 0 && KeptSide::fits(left) ? kept_left_side.as_left(left) : nullptr;
  const Index stretch = stretch_of(left.columns);
  const Index block = even_width(left.rows, most_int16_rows, 6);
  for (Index row = 0; row < left.rows; row += block) {
    const Index count = std::min(block, left.rows - row);
    const Product rows{left.row_range(row, count), source, result.row_range(row, count),
                       start.data == nullptr ? start : start.row_range(row, count)};
    for (Index top = 0; top < left.columns; top += stretch) {
      const Product part = rows.depths(top, std::min(stretch, left.columns - top));
      float* const fresh = int16_rows_staging.room_for(count * int16::row_stride);
      if (kept == nullptr) {
        int16::round_rows(part.left, fresh);
      }
      const float* rounded =
          kept == nullptr ? fresh : kept + (top / stretch * left.rows + row) * int16::row_stride;
      if (right.data == nullptr) {
        multiply_unrounded(rounded, rows, top, part);
      } else {
        multiply_rounded(rounded, right, top, first, part);
      }
    }
  }
}

}  // namespace

void multiply_int16(const Product& product) {
  const ConstMatrix right = product.right;
  const bool is_met_again = right.stamp != 0 || product.left.rows > most_int16_rows;
  multiply_stretches(
      product,
      is_met_again && KeptSide::fits(right) ? kept_right_side.as_right(right) : RoundedMatrix{}, 0);
}

}  // namespace kernels

Index RoundedMatrix::size() const {
  using namespace kernels;
  return Shape{int16::pairs_in(rows) + divide_up(rows, int16::longest_stretch),
               round_up(columns, widest_int16_panel)}
      .size();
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
  kernels::multiply_stretches({left, {data, rows, product.columns, 0, 0}, product, start}, *this,
                              first);
}

}  // namespace netkiln
