#pragma once

#include <netkiln/matmul.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {

/// Adds row to row. With a stride of 0, one row stands for all.
inline void add_to_rows(const float* source, Index source_stride, Matrix target) {
  vectorized([=] {
    for (Index row = 0; row < target.rows; ++row) {
      const float* from = source + row * source_stride;
      float* to = target.data + row * target.row_stride;
#pragma omp simd
      for (Index column = 0; column < target.columns; ++column) {
        to[column] += from[column];
      }
    }
  });
}

}  // namespace netkiln
