#pragma once

#include <netkiln/precision.hpp>
#include <netkiln/tensor.hpp>

namespace netkiln {

/// A view of a matrix whose rows, or after `transposed` whose columns, are contiguous.
template <class T>
struct MatrixView {
  T* data;
  Index rows;
  Index columns;
  Index row_stride;
  Index column_stride = 1;
  /// Unless it is 0, views of one place with one stamp have the same values. What a product learned
  /// of them, such as where their zeros are, then serves the next. See Pass::stamp.
  std::uint64_t stamp = 0;

  MatrixView transposed() const { return {data, columns, rows, column_stride, row_stride, stamp}; }
  MatrixView row_range(Index first, Index count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride, stamp};
  }
  MatrixView column_range(Index first, Index count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride, stamp};
  }
  operator MatrixView<const T>() const {
    return {data, rows, columns, row_stride, column_stride, stamp};
  }
};

using Matrix = MatrixView<float>;
using ConstMatrix = MatrixView<const float>;

template <class T>
MatrixView<T> matrix(Rows<T> tensor, std::uint64_t stamp = 0) {
  return {tensor.data, tensor.rows, tensor.width, tensor.width, 1, stamp};
}

template <class T>
MatrixView<T> matrix(std::span<T> values, Index rows, Index columns) {
  return {values.data(), rows, columns, columns};
}

/// `product = left × right`, in the calling thread. `product` is not transposed.
void matmul(ConstMatrix left, ConstMatrix right, Matrix product,
            Precision precision = Precision::f32);
/// `product = left × right`, with `bias` added to each row unless it is empty.
void matmul_bias(ConstMatrix left, ConstMatrix right, std::span<const float> bias, Matrix product,
                 Precision precision = Precision::f32);
/// `product += left × right`.
void matmul_add(ConstMatrix left, ConstMatrix right, Matrix product,
                Precision precision = Precision::f32);

/// Adds up the rows, as for a bias's gradient.
inline void add_rows(ConstMatrix rows, std::span<float> sums) {
  static constexpr float one = 1;
  matmul_add({&one, 1, rows.rows, 0, 0}, rows, matrix(sums, 1, rows.columns));
}

}  // namespace netkiln
