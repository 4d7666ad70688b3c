#include "kernels/products/packing.hpp"

#include <algorithm>
#include <netkiln/vectorize.hpp>

#include "kernels/products/units.hpp"

namespace netkiln::products {
namespace {

constexpr Index line = 16;

Matrix staged_matrix(Index rows, Index columns, Staging& staging) {
  Index stride = (columns + line - 1) / line * line;
  stride += crowds_cache(stride) ? line : 0;
  return {staging.room_for(rows * stride), rows, columns, stride};
}

template <class Unit>
void copy_rows(ConstMatrix source, Matrix target) {
  Unit::run([source, target] {
    const ConstMatrix from = source;
    const Matrix to = target;
    typename Unit::Lanes values;
    for (Index row = 0; row < from.rows; ++row) {
      const float* read = from.data + row * from.row_stride;
      float* write = to.data + row * to.row_stride;
      Index column = 0;
      for (; column + Unit::lanes <= from.columns; column += Unit::lanes) {
        Unit::load(values, read + column);
        Unit::store(values, write + column);
      }
      if (column < from.columns) {
        Unit::load(values, read + column, from.columns - column);
        Unit::store(values, write + column);
      }
    }
  });
}

/// Turns four values from each of eight lines into four rows of eight.
[[gnu::target("avx2")]] inline void transpose_block(const float* from, Index from_stride, float* to,
                                                    Index to_stride) {
  const __m256 a = _mm256_loadu2_m128(from + 4 * from_stride, from);
  const __m256 b = _mm256_loadu2_m128(from + 5 * from_stride, from + from_stride);
  const __m256 c = _mm256_loadu2_m128(from + 6 * from_stride, from + 2 * from_stride);
  const __m256 d = _mm256_loadu2_m128(from + 7 * from_stride, from + 3 * from_stride);
  const __m256 ab_low = _mm256_unpacklo_ps(a, b);
  const __m256 cd_low = _mm256_unpacklo_ps(c, d);
  const __m256 ab_high = _mm256_unpackhi_ps(a, b);
  const __m256 cd_high = _mm256_unpackhi_ps(c, d);
  _mm256_storeu_ps(to, _mm256_shuffle_ps(ab_low, cd_low, 0x44));
  _mm256_storeu_ps(to + to_stride, _mm256_shuffle_ps(ab_low, cd_low, 0xEE));
  _mm256_storeu_ps(to + 2 * to_stride, _mm256_shuffle_ps(ab_high, cd_high, 0x44));
  _mm256_storeu_ps(to + 3 * to_stride, _mm256_shuffle_ps(ab_high, cd_high, 0xEE));
}

[[gnu::target("avx2")]] void transpose_rows(ConstMatrix source, Matrix target) {
  const Index whole_rows = source.rows / 4 * 4;
  const Index whole_columns = source.columns / 8 * 8;
  // A cache line of each column at a time, so that both sides use up every line that they touch.
  for (Index first = 0; first < whole_rows; first += line) {
    const Index end = std::min(first + line, whole_rows);
    for (Index column = 0; column < whole_columns; column += 8) {
      for (Index row = first; row < end; row += 4) {
        transpose_block(source.data + column * source.column_stride + row, source.column_stride,
                        target.data + row * target.row_stride + column, target.row_stride);
      }
    }
  }
  const Index filled = (source.columns + line - 1) / line * line;
  for (Index row = whole_columns == filled ? whole_rows : 0; row < source.rows; ++row) {
    for (Index column = row < whole_rows ? whole_columns : 0; column < filled; ++column) {
      target.data[row * target.row_stride + column] =
          column < source.columns ? source.data[column * source.column_stride + row] : 0;
    }
  }
}

/// Up to sixteen values of each of two stretches, in bf16: the first's, then the second's.
[[gnu::target("avx512f,avx512bw,avx512bf16")]] inline __m512i rounded(const float* first,
                                                                      Index first_count,
                                                                      const float* second,
                                                                      Index second_count) {
  __m512 low;
  __m512 high;
  Avx512::load(low, first, std::min(first_count, line));
  Avx512::load(high, second, std::clamp<Index>(second_count, 0, line));
  return reinterpret_cast<__m512i>(_mm512_cvtne2ps_pbh(high, low));
}

[[gnu::target("avx512f,avx512bw,avx512bf16")]] void pair_within_rows(ConstMatrix source,
                                                                     Matrix target) {
  for (Index row = 0; row < source.rows; ++row) {
    const float* from = source.data + row * source.row_stride;
    for (Index column = 0; column < source.columns; column += 2 * line) {
      const Index rest = source.columns - column;
      __builtin_prefetch(from + 2 * source.row_stride + column);
      __builtin_prefetch(from + 2 * source.row_stride + column + line);
      _mm512_storeu_si512(target.data + row * target.row_stride + column / 2,
                          rounded(from + column, rest, from + column + line, rest - line));
    }
  }
}

[[gnu::target("avx512f,avx512bw,avx512bf16")]] void pair_across_rows(ConstMatrix source,
                                                                     Matrix target) {
  const __m512i interleaving =
      _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8, 23, 7, 22, 6,
                       21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  for (Index row = 0; row < source.rows; row += 2) {
    const float* from = source.data + row * source.row_stride;
    for (Index column = 0; column < source.columns; column += line) {
      const Index rest = source.columns - column;
      __builtin_prefetch(from + 16 * source.row_stride + column);
      __builtin_prefetch(from + 17 * source.row_stride + column);
      const __m512i both = rounded(from + column, rest, from + source.row_stride + column,
                                   row + 1 < source.rows ? rest : 0);
      _mm512_storeu_si512(target.data + row / 2 * target.row_stride + column,
                          _mm512_permutexvar_epi16(interleaving, both));
    }
  }
}

}  // namespace

ConstMatrix copy_by_rows(ConstMatrix source, Staging& staging) {
  const Matrix target = staged_matrix(source.rows, source.columns, staging);
  if (source.column_stride != 1) {
    transpose_rows(source, target);
  } else if (vector_unit() == VectorUnit::avx512) {
    copy_rows<Avx512>(source, target);
  } else {
    copy_rows<Avx2>(source, target);
  }
  return target;
}

ConstMatrix round_to_pairs(ConstMatrix source, Staging& staging) {
  const Index pairs = (source.columns + 1) / 2;
  if (source.column_stride == 1) {
    const Matrix target = staged_matrix(source.rows, pairs, staging);
    pair_within_rows(source, target);
    return target;
  }
  const Matrix target = staged_matrix(pairs, source.rows, staging);
  pair_across_rows(source.transposed(), target);
  return target.transposed();
}

}  // namespace netkiln::products
