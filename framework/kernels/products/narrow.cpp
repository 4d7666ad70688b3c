#include <algorithm>
#include <netkiln/vectorize.hpp>

#include "kernels/products/products.hpp"
#include "kernels/products/units.hpp"

// Vectors run along the depth, so nothing is copied and no lane is wasted on a missing column.

namespace netkiln::products {
namespace {

constexpr int dot_columns = 4;

template <class Unit, int rows, int columns>
void dot_block(const ConstMatrix& left, const ConstMatrix& right, const Matrix& product,
               bool adds) {
  Unit::run([&, adds] {
    using Lanes = typename Unit::Lanes;
    Lanes sums[rows][dot_columns] = {};
    const auto step = [&](Index depth, auto... count) __attribute__((always_inline)) {
      Lanes factors[rows];
#pragma GCC unroll 6
      for (int row = 0; row < rows; ++row) {
        Unit::load(factors[row], left.data + row * left.row_stride + depth, count...);
      }
#pragma GCC unroll 4
      for (int column = 0; column < columns; ++column) {
        Lanes values;
        Unit::load(values, right.data + column * right.column_stride + depth, count...);
#pragma GCC unroll 6
        for (int row = 0; row < rows; ++row) {
          Unit::multiply_add(sums[row][column], factors[row], values);
        }
      }
    };
    Index depth = 0;
    for (; depth + Unit::lanes <= left.columns; depth += Unit::lanes) {
      step(depth);
    }
    if (depth < left.columns) {
      step(depth, left.columns - depth);
    }
#pragma GCC unroll 6
    for (int row = 0; row < rows; ++row) {
      const __m128 totals = Unit::totals(sums[row][0], sums[row][1], sums[row][2], sums[row][3]);
      float* to = product.data + row * product.row_stride;
#pragma GCC unroll 4
      for (int column = 0; column < columns; ++column) {
        to[column] = adds ? to[column] + totals[column] : totals[column];
      }
    }
  });
}

/// A few columns stay in the first-level cache while the rows pass by.
template <class Unit>
void multiply_by_dots(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  for (Index column = 0; column < right.columns; column += dot_columns) {
    with_constant<dot_columns>(right.columns - column, [&]<int columns> {
      for (Index row = 0; row < left.rows; row += Unit::dot_rows) {
        with_constant<Unit::dot_rows>(left.rows - row, [&]<int rows> {
          dot_block<Unit, rows, columns>(
              left.row_range(row, rows), right.column_range(column, columns),
              product.row_range(row, rows).column_range(column, columns), adds);
        });
      }
    });
  }
}

}  // namespace

bool is_narrow(ConstMatrix left, ConstMatrix right) {
  return left.column_stride == 1 && right.row_stride == 1 && right.columns < 64 &&
         right.columns % 16 != 0 && left.columns >= 4 * right.columns;
}

void multiply_narrow(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  (vector_unit() == VectorUnit::avx512 ? multiply_by_dots<Avx512>
                                       : multiply_by_dots<Avx2>)(left, right, product, adds);
}

}  // namespace netkiln::products
