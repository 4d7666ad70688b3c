#include <algorithm>
#include <netkiln/vectorize.hpp>
#include <type_traits>

#include "kernels/products/packing.hpp"
#include "kernels/products/products.hpp"
#include "kernels/products/units.hpp"

// `right` is cut into panels of a few vectors' width. Each is copied to where it stays in the
// cache, and meets six rows of `left` at a time, with that block of the product in registers.

namespace netkiln::products {
namespace {

constexpr int panel_rows = 6;

/// Asks for the next panel's source a cache line at a time, while this panel is being multiplied.
class Lookahead {
 public:
  Lookahead() = default;
  explicit Lookahead(ConstMatrix next)
      : lines_(next.column_stride == 1 ? next : next.transposed()) {}

  void request_line() {
    if (lines_.rows > 0) {
      __builtin_prefetch(lines_.data + column_, 0, 2);
      if (column_ += 16; column_ >= lines_.columns) {
        lines_ = lines_.row_range(1, lines_.rows - 1);
        column_ = 0;
      }
    }
  }

 private:
  ConstMatrix lines_{};
  Index column_ = 0;
};

template <class Unit, int rows, int vectors>
void multiply_block(const ConstMatrix& left, const ConstMatrix& panel, const Matrix& product,
                    bool adds, Lookahead& lookahead) {
  Unit::run([&, adds] {
    using Lanes = typename Unit::Lanes;
    Lanes sums[rows][vectors] = {};
    const float* factors = left.data;
    const float* values = panel.data;
    Lookahead ahead = lookahead;
    const auto step = [&]() __attribute__((always_inline)) {
      Lanes right[vectors];
#pragma GCC unroll 4
      for (int i = 0; i < vectors; ++i) {
        Unit::load(right[i], values + i * Unit::lanes);
      }
#pragma GCC unroll 6
      for (int row = 0; row < rows; ++row) {
        Lanes factor;
        Unit::broadcast(factor, factors + row * left.row_stride);
#pragma GCC unroll 4
        for (int i = 0; i < vectors; ++i) {
          Unit::multiply_add(sums[row][i], factor, right[i]);
        }
      }
      factors += left.column_stride;
      values += panel.row_stride;
    };
    Index depth = panel.rows;
    constexpr int steps_per_line = 8 / Unit::panel_vectors;
    for (; depth >= steps_per_line; depth -= steps_per_line) {
      ahead.request_line();
#pragma GCC unroll 4
      for (int i = 0; i < steps_per_line; ++i) {
        step();
      }
    }
    for (; depth > 0; --depth) {
      step();
    }
    lookahead = ahead;
    const Matrix out = product;
    const Index last_lanes = out.columns - (vectors - 1) * Unit::lanes;
#pragma GCC unroll 24
    for (int i = 0; i < rows * vectors; ++i) {
      float* to = out.data + i / vectors * out.row_stride + i % vectors * Unit::lanes;
      const Index count = i % vectors == vectors - 1 ? last_lanes : Unit::lanes;
      Lanes sum = sums[i / vectors][i % vectors];
      if (adds) {
        Lanes earlier;
        count == Unit::lanes ? Unit::load(earlier, to) : Unit::load(earlier, to, count);
        sum += earlier;
      }
      count == Unit::lanes ? Unit::store(sum, to) : Unit::store(sum, to, count);
    }
  });
}

template <class Unit>
void multiply_panel(ConstMatrix left, ConstMatrix panel, Matrix product, bool adds,
                    Lookahead lookahead) {
  with_constant<Unit::panel_vectors>(
      (panel.columns + Unit::lanes - 1) / Unit::lanes, [&]<int vectors> {
        for (Index row = 0; row < left.rows;) {
          // A last block of one or two rows has too few sums to keep the multipliers busy.
          const Index rest = left.rows - row;
          const Index count = rest > panel_rows && rest < 2 * panel_rows
                                  ? rest / 2
                                  : std::min<Index>(rest, panel_rows);
          with_constant<panel_rows>(count, [&]<int rows> {
            multiply_block<Unit, rows, vectors>(left.row_range(row, rows), panel,
                                                product.row_range(row, rows), adds, lookahead);
          });
          row += count;
        }
      });
}

thread_local Staging left_staging;
thread_local Staging pair_staging;
thread_local Staging panel_staging;

template <class Unit>
constexpr bool takes_pairs = std::is_same_v<Unit, Avx512Bf16>;

template <class Unit>
ConstMatrix prepare_left(ConstMatrix left, Index panels) {
  if constexpr (takes_pairs<Unit>) {
    return round_to_pairs(left, left_staging);
  }
  // Each step of a transposed operand is on another cache line, and so best on a nearby one.
  const bool scattered = left.column_stride >= 2 * left.rows || crowds_cache(left.column_stride);
  return scattered && panels > 1 ? copy_by_rows(left.transposed(), left_staging).transposed()
                                 : left;
}

template <class Unit>
ConstMatrix prepare_panel(ConstMatrix right) {
  if constexpr (takes_pairs<Unit>) {
    const bool by_rows = right.column_stride == 1 && right.row_stride != 1;
    right = round_to_pairs(right.transposed(), pair_staging).transposed();
    if (by_rows) {
      return right;
    }
  }
  const bool is_compact =
      right.column_stride == 1 && right.row_stride < 256 && right.columns % Unit::lanes == 0;
  return is_compact ? right : copy_by_rows(right, panel_staging);
}

template <class Unit>
void multiply_by_panels(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  constexpr Index width = Unit::panel_vectors * Unit::lanes;
  constexpr Index deepest = Unit::panel_depth * (takes_pairs<Unit> ? 2 : 1);
  const Index panels = (right.columns + width - 1) / width;
  const Index layers = (right.rows + deepest - 1) / deepest;
  const Index depth = ((right.rows + layers - 1) / layers + 15) / 16 * 16;
  const auto source = [&](Index top, Index first) {
    return right.row_range(top, std::min(depth, right.rows - top))
        .column_range(first, std::min(width, right.columns - first));
  };
  for (Index top = 0; top < right.rows; top += depth) {
    const ConstMatrix factors =
        prepare_left<Unit>(left.column_range(top, source(top, 0).rows), panels);
    for (Index first = 0; first < right.columns; first += width) {
      Lookahead next;
      if (first + width < right.columns) {
        next = Lookahead(source(top, first + width));
      } else if (top + depth < right.rows) {
        next = Lookahead(source(top + depth, 0));
      }
      const ConstMatrix panel = prepare_panel<Unit>(source(top, first));
      multiply_panel<Unit>(factors, panel, product.column_range(first, panel.columns),
                           adds || top > 0, next);
    }
  }
}

}  // namespace

void multiply_panels(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  (vector_unit() == VectorUnit::avx512 ? multiply_by_panels<Avx512>
                                       : multiply_by_panels<Avx2>)(left, right, product, adds);
}

bool repays_panels(ConstMatrix left, ConstMatrix right) {
  constexpr Index multiplications_that_repay_a_call = 500'000;
  return right.column_stride != 1 ||
         left.rows * left.columns * right.columns < multiplications_that_repay_a_call ||
         (left.rows >= 32 && (crowds_cache(right.row_stride) || crowds_cache(left.column_stride)));
}

bool repays_rounding(ConstMatrix left, ConstMatrix right) {
  return std::min({left.rows, left.columns, right.columns}) >= 16;
}

void multiply_panels_bf16(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  multiply_by_panels<Avx512Bf16>(left, right, product, adds);
}

}  // namespace netkiln::products
