#pragma once

#include "kernels/staging.hpp"
#include "kernels/unit.hpp"

// netkiln's own products. Those in f32 all have the same bits, and only bf16's depend on the CPU.

namespace netkiln::kernels {

/// One line of a few long sums. These alone are cut into several chains.
inline bool is_thin(const Product& product) {
  const Matrix result = product.result;
  return std::min(result.rows, result.columns) == 1 && result.rows * result.columns <= 32 &&
         product.left.columns >= 64;
}

/// Takes the fastest form: dense or skipping zeros, as it stands or transposed.
void multiply_chains(const Product& product);

void multiply_dense(const Product& product);
/// Skips the zeros of the left side.
void multiply_sparse(const Product& product);
/// See kernels/int16.hpp.
void multiply_int16(const Product& product);

/// Whether their stamp says that both have the same values.
inline bool is_known_as(const ConstMatrix& one, const ConstMatrix& other) {
  return one.stamp != 0 && one.stamp == other.stamp && one.data == other.data &&
         one.rows == other.rows && one.columns == other.columns &&
         one.row_stride == other.row_stride && one.column_stride == other.column_stride;
}

/// A copy whose rows are contiguous and can be read in whole vectors.
inline Matrix copy_by_rows(ConstMatrix source, Staging& staging) {
  const Matrix target = staging.matrix(source.rows, source.columns);
  unit().copy(source, target);
  return target;
}

/// Where a panel lies in a right side, and the size of a whole one.
struct PanelPlace {
  Index top, depth, first, width;
};

/// Panels go along the columns and then down. A small right side is in the cache already.
inline Lookahead panel_after(const ConstMatrix& right, PanelPlace place) {
  auto [top, depth, first, width] = place;
  first = first + width < right.columns ? first + width : 0;
  top += first == 0 ? depth : 0;
  if (top >= right.rows || right.rows * right.columns < 32'768) {
    return {};
  }
  return Lookahead(right.row_range(top, std::min(depth, right.rows - top))
                       .column_range(first, std::min(width, right.columns - first)));
}

/// The width of the fewest panels of whole vectors, none wider than `most`, that are about equal.
inline Index even_width(Index columns, Index most, Index lanes) {
  return columns <= most ? columns : round_up(divide_up(columns, divide_up(columns, most)), lanes);
}

}  // namespace netkiln::kernels
