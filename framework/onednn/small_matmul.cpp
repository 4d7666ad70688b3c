#include "onednn/small_matmul.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <netkiln/vectorize.hpp>

namespace netkiln::onednn {
namespace {

using Lanes = float __attribute__((vector_size(32)));
constexpr Index lane_count = 8;
constexpr Index most_columns = 2 * lane_count;
constexpr Index most_depth = 512;
constexpr Index most_multiplications = 32'768;

/// A product whose rows fit in `vectors` vectors, so that a block of rows stays in registers.
template <int vectors>
class SmallProduct {
 public:
  SmallProduct(ConstMatrix left, ConstMatrix right, Matrix product, bool adds)
      : left_(left), product_(product), adds_(adds) {
    std::memset(right_.data(), 0, right.rows * sizeof(Row));
    for (Index column = 0; column < right.columns; ++column) {
      const float* values = right.data + column * right.column_stride;
      for (Index row = 0; row < right.rows; ++row) {
        right_[row][column] = values[row * right.row_stride];
      }
    }
  }

  void compute() const {
    constexpr int block = 4;
    Index row = 0;
    for (; row + block <= left_.rows; row += block) {
      compute_rows<block>(row);
    }
    for (; row < left_.rows; ++row) {
      compute_rows<1>(row);
    }
  }

 private:
  using Row = std::array<float, vectors * lane_count>;

  template <int rows>
  void compute_rows(Index first) const {
    std::array<Lanes, rows * vectors> sums{};
    const float* factors = left_.data + first * left_.row_stride;
    for (Index depth = 0; depth < left_.columns; ++depth, factors += left_.column_stride) {
#pragma GCC unroll 8
      for (int i = 0; i < rows * vectors; ++i) {
        Lanes right;
        std::memcpy(&right, &right_[depth][i % vectors * lane_count], sizeof(right));
        sums[i] += right * factors[i / vectors * left_.row_stride];
      }
    }
    // Whole vectors may spill into the rows below, as long as those are still to be written.
    const bool spills = !adds_ && product_.row_stride == product_.columns &&
                        (product_.rows - first - rows + 1) * product_.columns >= vectors * lane_count;
#pragma GCC unroll 8
    for (int i = 0; i < rows * vectors; ++i) {
      const Index column = i % vectors * lane_count;
      float* values = product_.data + (first + i / vectors) * product_.row_stride + column;
      const Lanes sum = sums[i];
      if (spills) {
        std::memcpy(values, &sum, sizeof(sum));
        continue;
      }
      for (Index lane = 0; lane < std::min(lane_count, product_.columns - column); ++lane) {
        values[lane] = adds_ ? values[lane] + sum[lane] : sum[lane];
      }
    }
  }

  ConstMatrix left_;
  Matrix product_;
  bool adds_;
  alignas(Lanes) std::array<Row, most_depth> right_;
};

}  // namespace

bool is_small_product(ConstMatrix left, ConstMatrix right) {
  return right.columns <= most_columns && right.rows <= most_depth &&
         left.rows * right.rows * std::max(right.columns, lane_count) <= most_multiplications;
}

void multiply_small(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  // With one row on the left, copying the right side would cost more than the product.
  if (left.rows == 1 && right.columns > 1 && right.column_stride == 1) {
    multiply_small(right.transposed(), left.transposed(), {product.data, product.columns, 1, 1}, adds);
    return;
  }
  vectorized([=] {
    if (right.columns <= lane_count) {
      SmallProduct<1>(left, right, product, adds).compute();
    } else {
      SmallProduct<2>(left, right, product, adds).compute();
    }
  });
}

}  // namespace netkiln::onednn
