#include "kernels/products/bf16.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "kernels/record.hpp"

namespace netkiln::kernels {
namespace {

thread_local Staging left_pairs_staging;
thread_local Staging right_pairs_staging;
thread_local Staging pair_panel_staging;

#if defined(__x86_64__)
constexpr Index line = floats_per_line;

/// Up to sixteen values of each of two stretches, in bf16: the first's, then the second's.
[[gnu::target("avx512f,avx512bw,avx512bf16")]] inline __m512i rounded(const float* first,
                                                                      Index first_count,
                                                                      const float* second,
                                                                      Index second_count) {
  const auto lanes = [](Index count) {
    return static_cast<__mmask16>((1U << std::clamp<Index>(count, 0, line)) - 1);
  };
  const __m512 low = _mm512_maskz_loadu_ps(lanes(first_count), first);
  const __m512 high = _mm512_maskz_loadu_ps(lanes(second_count), second);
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

#else
void pair_within_rows(ConstMatrix /*source*/, Matrix /*target*/) { std::abort(); }
void pair_across_rows(ConstMatrix /*source*/, Matrix /*target*/) { std::abort(); }
#endif

}  // namespace

ConstMatrix round_to_pairs(ConstMatrix source, Staging& staging) {
  const Index pairs = (source.columns + 1) / 2;
  if (source.column_stride == 1) {
    const Matrix target = staging.matrix(source.rows, pairs);
    pair_within_rows(source, target);
    return target;
  }
  const Matrix target = staging.matrix(pairs, source.rows);
  pair_across_rows(source.transposed(), target);
  return target.transposed();
}

void multiply_bf16(const Product& product) {
  note("netkiln:bf16");
  const Unit& kernels = unit();
  const ConstMatrix right = product.right;
  const Index depth = even_width(right.rows, 2 * kernels.dense_depth, floats_per_line);
  const Index width = even_width(right.columns, kernels.dense_columns, kernels.lanes);
  for (Index top = 0; top < right.rows; top += depth) {
    Product layer = product.depths(top, std::min(depth, right.rows - top));
    layer.left = round_to_pairs(layer.left, left_pairs_staging);
    for (Index first = 0; first < right.columns; first += width) {
      Product part = layer.columns(first, std::min(width, right.columns - first));
      Lookahead next = panel_after(right, {top, depth, first, width});
      part.right = round_to_pairs(part.right.transposed(), right_pairs_staging).transposed();
      if (part.right.column_stride != 1) {
        part.right = copy_by_rows(part.right, pair_panel_staging);
      }
      kernels.dense_pairs(part, one_stretch, next);
    }
  }
}

}  // namespace netkiln::kernels
