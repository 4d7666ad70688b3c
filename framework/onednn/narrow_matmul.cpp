#include "onednn/narrow_matmul.hpp"

#include <netkiln/vectorize.hpp>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace netkiln::onednn {

#if defined(__x86_64__)

namespace {

/// Twelve sums, three rows and one column fill the sixteen registers.
constexpr int block_rows = 3;
constexpr int block_columns = 4;

template <int rows, int columns>
[[gnu::target("avx2,fma")]] void dot_block(ConstMatrix left, ConstMatrix right, Matrix product,
                                           bool adds) {
  __m256 sums[rows][block_columns] = {};
  Index depth = 0;
  for (; depth + 8 <= left.columns; depth += 8) {
    __m256 factors[rows];
#pragma GCC unroll 4
    for (int row = 0; row < rows; ++row) {
      factors[row] = _mm256_loadu_ps(left.data + row * left.row_stride + depth);
    }
#pragma GCC unroll 4
    for (int column = 0; column < columns; ++column) {
      __m256 values = _mm256_loadu_ps(right.data + column * right.column_stride + depth);
      // Otherwise the compiler loads it again for every row, and the loads become the limit.
      asm("" : "+x"(values));
#pragma GCC unroll 4
      for (int row = 0; row < rows; ++row) {
        sums[row][column] = _mm256_fmadd_ps(factors[row], values, sums[row][column]);
      }
    }
  }
#pragma GCC unroll 4
  for (int row = 0; row < rows; ++row) {
    const __m256 halves = _mm256_hadd_ps(_mm256_hadd_ps(sums[row][0], sums[row][1]),
                                         _mm256_hadd_ps(sums[row][2], sums[row][3]));
    const __m128 totals = _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1);
#pragma GCC unroll 4
    for (int column = 0; column < columns; ++column) {
      float total = totals[column];
      for (Index rest = depth; rest < left.columns; ++rest) {
        total += left.data[row * left.row_stride + rest] *
                 right.data[column * right.column_stride + rest];
      }
      float& result = product.data[row * product.row_stride + column];
      result = adds ? result + total : total;
    }
  }
}

/// The columns stay in the first-level cache while the rows pass by.
template <int columns>
void dot_columns(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  Index row = 0;
  const auto cover = [&](auto block, Index height) {
    for (; row + height <= left.rows; row += height) {
      block(left.row_range(row, height), right, product.row_range(row, height), adds);
    }
  };
  cover(dot_block<block_rows, columns>, block_rows);
  cover(dot_block<2, columns>, 2);
  cover(dot_block<1, columns>, 1);
}

}  // namespace

bool multiply_if_narrow(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  if (vector_unit() != VectorUnit::avx2 || left.column_stride != 1 || right.row_stride != 1 ||
      left.columns < 256 || right.columns >= 64 || right.columns % 16 == 0) {
    return false;
  }
  Index column = 0;
  const auto cover = [&](auto block, Index width) {
    for (; column + width <= right.columns; column += width) {
      block(left, right.column_range(column, width), product.column_range(column, width), adds);
    }
  };
  cover(dot_columns<block_columns>, block_columns);
  cover(dot_columns<2>, 2);
  cover(dot_columns<1>, 1);
  return true;
}

#else

bool multiply_if_narrow(ConstMatrix /*left*/, ConstMatrix /*right*/, Matrix /*product*/,
                        bool /*adds*/) {
  return false;
}

#endif

}  // namespace netkiln::onednn
