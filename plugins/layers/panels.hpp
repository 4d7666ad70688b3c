#pragma once

#include <algorithm>
#include <netkiln/matmul.hpp>

namespace netkiln {

/// The right side of many small products, kept in narrow panels that each lie in one piece. That
/// is how `matmul` would otherwise copy it for every one of them.
struct Panels {
  static constexpr Index width = 64;

  float* data = nullptr;
  Index rows = 0;
  Index columns = 0;

  /// In floats.
  Index size() const { return Shape{rows, (columns + width - 1) / width, width}.size(); }

  void fill(ConstMatrix source) const {
    for (Index first = 0; first < columns; first += width) {
      const Matrix to = panel(first);
      for (Index row = 0; row < rows; ++row) {
        for (Index column = 0; column < to.columns; ++column) {
          to.data[row * width + column] =
              source.data[row * source.row_stride + (first + column) * source.column_stride];
        }
      }
    }
  }

  /// `product = left ×` the columns from `first` on.
  void multiply(ConstMatrix left, Index first, Matrix product, Precision precision) const {
    for (Index done = 0; done < product.columns;) {
      const Matrix right = panel(first + done);
      const Index count = std::min(right.columns, product.columns - done);
      matmul(left, right.column_range(0, count), product.column_range(done, count), precision);
      done += count;
    }
  }

 private:
  /// From a column to the end of its panel.
  Matrix panel(Index column) const {
    const Index first = column / width * width;
    return {data + first * rows + column - first, rows, std::min(first + width, columns) - column,
            width};
  }
};

}  // namespace netkiln
