#pragma once

#include <algorithm>
#include <array>
#include <netkiln/matmul.hpp>
#include <netkiln/vectorize.hpp>

// A loop along a narrow row is mostly remainder, so narrow rows are joined into wider ones.

namespace netkiln::bias_loops {

constexpr Index rows_joined = 16;
constexpr Index widest_joined = 15;
using JoinedRow = std::array<float, rows_joined * widest_joined>;

/// How many wide rows the leading rows make.
inline Index joined_rows(ConstMatrix rows) {
  return rows.columns <= widest_joined && rows.row_stride == rows.columns ? rows.rows / rows_joined
                                                                          : 0;
}

/// Adds row to row. With a stride of 0, one row stands for all.
inline void add_rows(const float* source, Index source_stride, Matrix target) {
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

inline void add_to_each_row(const float* bias, Matrix rows) {
  const Index joined = joined_rows(rows);
  if (joined > 0) {
    JoinedRow repeated;
    for (Index copy = 0; copy < rows_joined; ++copy) {
      std::copy_n(bias, rows.columns, &repeated[copy * rows.columns]);
    }
    const Index width = rows_joined * rows.columns;
    add_rows(repeated.data(), 0, {rows.data, joined, width, width});
  }
  add_rows(bias, 0, rows.row_range(joined * rows_joined, rows.rows - joined * rows_joined));
}

inline void add_column_sums(ConstMatrix rows, float* sums) {
  const Index joined = joined_rows(rows);
  if (joined > 0) {
    JoinedRow partial{};
    const Index width = rows_joined * rows.columns;
    add_rows(rows.data, width, {partial.data(), joined, width, 0});
    add_rows(partial.data(), rows.columns, {sums, rows_joined, rows.columns, 0});
  }
  const ConstMatrix rest = rows.row_range(joined * rows_joined, rows.rows - joined * rows_joined);
  add_rows(rest.data, rest.row_stride, {sums, rest.rows, rest.columns, 0});
}

}  // namespace netkiln::bias_loops
