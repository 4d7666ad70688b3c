#include "kernels/convolutions/weights.hpp"

#include <netkiln/vectorize.hpp>

namespace netkiln::kernels {
namespace {

thread_local Staging columns_staging;
thread_local Staging filters_staging;

Index taps_of(const Convolution& convolution) {
  return convolution.window.kernel.height * convolution.window.kernel.width;
}

Matrix room_for_columns(const Convolution& convolution) {
  return columns_staging.matrix(
      convolution.input.last() / convolution.groups * taps_of(convolution), convolution.filters);
}

}  // namespace

WeightColumns::WeightColumns(const Convolution& convolution)
    : taps_(taps_of(convolution)), all_(room_for_columns(convolution)) {
  std::fill_n(all_.data, all_.rows * all_.row_stride, 0.0F);
}

WeightColumns::WeightColumns(const Convolution& convolution, const float* weights)
    : taps_(taps_of(convolution)), all_(room_for_columns(convolution)) {
  unit().copy(ConstMatrix{weights, all_.columns, all_.rows, all_.rows}.transposed(), all_);
}

void WeightColumns::add_to(float* weights) const {
  for (Index first = 0; first < all_.columns; first += floats_per_line) {
    const Index filters = std::min(floats_per_line, all_.columns - first);
    add_matrix(copy_by_rows(all_.column_range(first, filters).transposed(), filters_staging),
               {weights + first * all_.rows, filters, all_.rows, all_.rows});
  }
}

void add_matrix(ConstMatrix source, Matrix target) {
  vectorized([=] {
    for (Index row = 0; row < target.rows; ++row) {
      const float* from = source.data + row * source.row_stride;
      float* to = target.data + row * target.row_stride;
#pragma omp simd
      for (Index column = 0; column < target.columns; ++column) {
        to[column] += from[column];
      }
    }
  });
}

}  // namespace netkiln::kernels
