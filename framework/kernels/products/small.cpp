#include <algorithm>
#include <array>
#include <cstring>
#include <netkiln/vectorize.hpp>

#include "kernels/products/products.hpp"

namespace netkiln::products {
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
      : left_(left), right_(right), product_(product), adds_(adds) {
    // Whole vectors are read from a row, so one that cannot spill into the next is copied.
    const Index spilled_rows = (std::ssize(copied_[0]) - 1) / right.columns;
    const bool contiguous = right.column_stride == 1 && right.row_stride == right.columns;
    direct_rows_ = contiguous ? std::max<Index>(right.rows - spilled_rows, 0) : 0;
    for (Index row = direct_rows_; row < right.rows; ++row) {
      copied_[row] = {};
      for (Index column = 0; column < right.columns; ++column) {
        copied_[row][column] = right.data[row * right.row_stride + column * right.column_stride];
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
    const auto accumulate = [&](const float* values, Index stride, Index count) {
      for (; count > 0; --count, values += stride, factors += left_.column_stride) {
#pragma GCC unroll 8
        for (int i = 0; i < rows * vectors; ++i) {
          Lanes right;
          std::memcpy(&right, values + i % vectors * lane_count, sizeof(right));
          sums[i] += right * factors[i / vectors * left_.row_stride];
        }
      }
    };
    accumulate(right_.data, right_.row_stride, direct_rows_);
    accumulate(copied_[direct_rows_].data(), vectors * lane_count, right_.rows - direct_rows_);
    // Whole vectors may spill into the rows below, as long as those are still to be written.
    const bool spills =
        !adds_ && product_.row_stride == product_.columns &&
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
  ConstMatrix right_;
  Matrix product_;
  bool adds_;
  Index direct_rows_;
  alignas(Lanes) std::array<Row, most_depth> copied_;
};

}  // namespace

bool is_small(ConstMatrix left, ConstMatrix right) {
  return right.columns <= most_columns && right.rows <= most_depth &&
         left.rows * right.rows * std::max(right.columns, lane_count) <= most_multiplications;
}

void multiply_small(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  // One column fills one lane of eight, but the same product transposed is one row.
  const ConstMatrix flipped = left.transposed();
  if (right.columns == 1 && left.rows > 1 && left.rows <= most_columns && product.row_stride == 1) {
    left = right.transposed();
    right = flipped;
    product = {product.data, 1, product.rows, product.rows};
  }
  vectorized([=] {
    if (right.columns <= lane_count) {
      SmallProduct<1>(left, right, product, adds).compute();
    } else {
      SmallProduct<2>(left, right, product, adds).compute();
    }
  });
}

}  // namespace netkiln::products
