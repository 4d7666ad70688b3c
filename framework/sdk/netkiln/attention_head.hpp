#pragma once

#include <array>
#include <cmath>
#include <netkiln/dropout_mask.hpp>
#include <netkiln/rounded.hpp>
#include <netkiln/vector_math.hpp>

namespace netkiln {

/// One head on one sequence. It takes a block of queries at a time, and computes their shares again
/// for the backward pass, so that memory grows with the context and not with its square. A block
/// has a row for each key and a column for each query, so that no sum runs across a vector.
struct AttentionHead {
  static constexpr Index block = 32;
  static constexpr Index lanes = 16;

  /// Each has a row for each step. `backward` replaces them with their gradients.
  Matrix queries;
  Matrix keys;
  Matrix values;
  bool is_causal;
  DropoutMask mask;
  Precision precision;
  float* scratch;

  static Index scratch_size(Index steps, Index width) {
    return Shape{2, steps, block + width}.size();
  }

  void forward(Matrix output) const {
    for (Index first = 0; first < queries.rows; first += block) {
      const Matrix shares = shares_of(first);
      drop(first, shares);
      matmul(shares.transposed(), values.row_range(0, shares.rows),
             output.row_range(first, shares.columns), between_steps());
    }
  }

  void backward(ConstMatrix output_gradient) const {
    const Index size = keys.rows * keys.columns;
    float* const totals = scratch + 2 * block * keys.rows;
    const Matrix key_gradient{totals, keys.rows, keys.columns, keys.columns};
    const Matrix value_gradient{totals + size, keys.rows, keys.columns, keys.columns};
    std::fill_n(totals, 2 * size, 0.0F);
    for (Index first = 0; first < queries.rows; first += block) {
      const Matrix shares = shares_of(first);
      const Index seen = shares.rows;
      const Matrix slopes{scratch + block * keys.rows, seen, shares.columns, block};
      const Matrix own = queries.row_range(first, shares.columns);
      const ConstMatrix incoming = output_gradient.row_range(first, shares.columns);
      matmul(values.row_range(0, seen), incoming.transposed(), slopes, between_steps());
      drop(first, slopes);
      through_softmax(shares, slopes);
      drop(first, shares);
      matmul_add(shares, incoming, value_gradient.row_range(0, seen), between_steps());
      matmul_add(slopes, own, key_gradient.row_range(0, seen), between_steps());
      matmul(slopes.transposed(), keys.row_range(0, seen), own, between_steps());
    }
    copy_matrix(key_gradient, keys);
    copy_matrix(value_gradient, values);
  }

  /// For the one query that there is, which sees every key. It gives the bits of `forward`.
  void forward_one(Matrix output) const {
    const Matrix shares{scratch, 1, keys.rows, keys.rows};
    matmul(queries, keys.transposed(), shares, between_steps());
    const std::span<float> all(scratch, keys.rows);
    for_each_index(keys.rows, [all, highest = std::ranges::max(all), scale = scale()](Index key) {
      all[key] = share_at((all[key] - highest) * scale);
    });
    float sum = 0;
    for (const float share : all) {
      sum += share;
    }
    for_each_index(keys.rows, [all, part = 1 / sum](Index key) { all[key] *= part; });
    matmul(shares, values, output, between_steps());
  }

  /// For `generate`: keeps the new keys, turned so that one query meets them in vectors, and the
  /// new values, in room for `most` steps of each. Steps that follow earlier ones then look at them
  /// all.
  void go_on(float* kept, Index most, Index past, Matrix output) const {
    const Index width = keys.columns;
    const Matrix all_keys = Matrix{kept, width, most, most}.transposed();
    const Matrix all_values{kept + most * width, most, width, width};
    copy_matrix(keys, all_keys.row_range(past, keys.rows));
    copy_matrix(values, all_values.row_range(past, keys.rows));
    for (Index step = 0; past > 0 && step < queries.rows; ++step) {
      AttentionHead one = *this;
      one.queries = queries.row_range(step, 1);
      one.keys = all_keys.row_range(0, past + step + 1);
      one.values = all_values.row_range(0, past + step + 1);
      one.forward_one(output.row_range(step, 1));
    }
  }

  static void copy_matrix(ConstMatrix from, Matrix to) {
    for (Index row = 0; row < from.rows; ++row) {
      for (Index column = 0; to.column_stride != 1 && column < from.columns; ++column) {
        to.data[row * to.row_stride + column * to.column_stride] =
            from.data[row * from.row_stride + column];
      }
      std::copy_n(from.data + row * from.row_stride, to.column_stride == 1 ? from.columns : 0,
                  to.data + row * to.row_stride);
    }
  }

 private:
  using Lanes = std::array<float, lanes>;

  Precision between_steps() const { return without_int16(precision); }
  float scale() const { return 1 / std::sqrt(static_cast<float>(keys.columns)); }

  /// A share too small to matter is zero, since its products would be denormal.
  static float share_at(float gap) {
    const float share = vector_exp(gap);
    return gap < -50 ? 0 : share;
  }

  /// Calls `body(position in the block, lane)` for each key and the queries from `column` on. The
  /// lanes past the last query compute on whatever is there, and nothing reads them.
  template <class Body>
  static void down_lanes(Index rows, Index column, const Body& body) {
    for (Index key = 0; key < rows; ++key) {
#pragma omp simd
      for (Index lane = 0; lane < lanes; ++lane) {
        body(key * block + column + lane, lane);
      }
    }
  }

  /// How much each query of the block that starts at `first` takes from each key that one can see.
  Matrix shares_of(Index first) const {
    const Index count = std::min(block, queries.rows - first);
    const Matrix shares{scratch, is_causal ? first + count : keys.rows, count, block};
    matmul(keys.row_range(0, shares.rows), queries.row_range(first, count).transposed(), shares,
           between_steps());
    vectorized(
        [at = scratch, rows = shares.rows, first, count, is_causal = is_causal, scale = scale()] {
          for (Index column = 0; column < count; column += lanes) {
            const Index seen = is_causal ? std::min(rows, first + column + lanes) : rows;
            for (Index key = first + column + 1; is_causal && key < rows; ++key) {
              const auto ahead = static_cast<int>(key - first - column);
              float* const own = at + key * block + column;
#pragma omp simd
              for (int lane = 0; lane < int{lanes}; ++lane) {
                own[lane] = lane < ahead ? (key < seen ? -INFINITY : 0) : own[lane];
              }
            }
            Lanes highest;
            Lanes sum{};
            highest.fill(-INFINITY);
            down_lanes(seen, column, [&](Index i, Index lane) {
              highest[lane] = at[i] > highest[lane] ? at[i] : highest[lane];
            });
            down_lanes(seen, column, [&](Index i, Index lane) {
              at[i] = share_at((at[i] - highest[lane]) * scale);
              sum[lane] += at[i];
            });
            down_lanes(1, column, [&](Index /*i*/, Index lane) { sum[lane] = 1 / sum[lane]; });
            down_lanes(seen, column, [&](Index i, Index lane) { at[i] *= sum[lane]; });
          }
        });
    return shares;
  }

  /// Turns the shares' gradient into that of the scores.
  void through_softmax(ConstMatrix shares, Matrix slopes) const {
    vectorized([share = shares.data, slope = slopes.data, rows = shares.rows,
                count = shares.columns, scale = scale()] {
      for (Index column = 0; column < count; column += lanes) {
        Lanes mean{};
        down_lanes(rows, column, [&](Index i, Index lane) { mean[lane] += share[i] * slope[i]; });
        down_lanes(rows, column, [&](Index i, Index lane) {
          slope[i] = (slope[i] - mean[lane]) * share[i] * scale;
        });
      }
    });
  }

  void drop(Index first, Matrix shares) const {
    if (mask.drops()) {
      for_each_index(shares.rows * block,
                     [at = shares.data, own = mask.fork(first)](Index i) { at[i] *= own(i); });
    }
  }
};

}  // namespace netkiln
