#pragma once

#include "kernels/convolutions/method.hpp"
#include "kernels/geometry.hpp"
#include "kernels/products/products.hpp"

namespace netkiln::kernels {

/// PyTorch's weights have a row for each filter, which runs through the channels and within each
/// through the taps. This is their transpose, in which vectors can lie across the filters.
class WeightColumns {
 public:
  /// Zeros, for a gradient. A thread has one at a time.
  explicit WeightColumns(const Convolution& convolution);
  WeightColumns(const Convolution& convolution, const float* weights);

  /// A row for each channel of a group, and a column for each filter.
  Matrix at_tap(Index tap) const {
    return {all_.data + tap * all_.row_stride, all_.rows / taps_, all_.columns,
            taps_ * all_.row_stride};
  }
  void add_to(float* weights) const;

 private:
  Index taps_;
  Matrix all_;
};

/// Rows of `width` floats, of which the packed weights have as many as `packed_rows_size` says.
template <class T>
MatrixView<T> packed_rows(T* packed, Index rows, Index width) {
  return {packed, rows, width, roomy_stride(width)};
}
inline Index packed_rows_size(Index rows, Index width) {
  return rows * roomy_stride(width) + floats_per_line;
}

/// `target += source`.
void add_matrix(ConstMatrix source, Matrix target);

}  // namespace netkiln::kernels
