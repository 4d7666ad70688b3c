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

  MatrixView transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  MatrixView row_range(Index first, Index count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride};
  }
  MatrixView column_range(Index first, Index count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }
  operator MatrixView<const T>() const { return {data, rows, columns, row_stride, column_stride}; }
};

using Matrix = MatrixView<float>;
using ConstMatrix = MatrixView<const float>;

template <class T>
MatrixView<T> matrix(Rows<T> tensor) {
  return {tensor.data, tensor.rows, tensor.width, tensor.width};
}

template <class T>
MatrixView<T> matrix(std::span<T> values, Index rows, Index columns) {
  return {values.data(), rows, columns, columns};
}

/// `product = left × right`, in the calling thread. `product` is not transposed.
void matmul(ConstMatrix left, ConstMatrix right, Matrix product,
            Precision precision = Precision::f32);
/// `product += left × right`.
void matmul_add(ConstMatrix left, ConstMatrix right, Matrix product,
                Precision precision = Precision::f32);

}  // namespace netkiln
