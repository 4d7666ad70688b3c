#include "kernels/products/listing.hpp"

#include "kernels/products/products.hpp"

namespace netkiln::kernels {

void Listing::take(ConstMatrix matrix, Index layer_depth, Index right_stride) {
  if (is_known_as(matrix, matrix_) && layer_depth == layer_depth_ &&
      right_stride == right_stride_) {
    return;
  }
  matrix_ = {};
  layer_depth_ = layer_depth;
  right_stride_ = right_stride;
  starts_.resize(std::max<std::size_t>(starts_.size(),
                                       divide_up(matrix.columns, layer_depth) * matrix.rows + 1));
  constexpr Index rows_at_once = 32;
  Index listed = 0;
  for (Index top = 0; top < matrix.columns; top += layer_depth) {
    const ConstMatrix columns =
        matrix.column_range(top, std::min(layer_depth, matrix.columns - top));
    for (Index row = 0; row < matrix.rows; row += rows_at_once) {
      const ConstMatrix rows = columns.row_range(row, std::min(rows_at_once, matrix.rows - row));
      append(rows.column_stride == 1 ? rows : copy_by_rows(rows, turned_), listed);
      listed += rows.rows;
    }
  }
  matrix_ = matrix;
}

void Listing::append(ConstMatrix rows, Index first_start) {
  if (const Index room = starts_[first_start] + rows.rows * rows.columns + floats_per_line;
      std::ssize(offsets_) < room) {
    values_.resize(room);
    offsets_.resize(room);
  }
  unit().list(rows, right_stride_, {values_.data(), offsets_.data(), &starts_[first_start]});
}

Index panel_floats() { return 6144; }

}  // namespace netkiln::kernels
