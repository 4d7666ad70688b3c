#include "kernels/lanes/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
namespace {

void copy_rows(ConstMatrix from, Matrix to) {
  for (Index row = 0; row < from.rows; ++row) {
    const float* read = from.data + row * from.row_stride;
    float* write = to.data + row * to.row_stride;
    Index column = 0;
    for (; column + lanes <= from.columns; column += lanes) {
      store(load(read + column), write + column);
    }
    if (const Index rest = from.columns - column; rest > 0) {
      store_first(load_first(read + column, rest), write + column, rest);
    }
  }
}

/// A vector's worth of lines of the source, four from each pointer.
template <class Tag>
struct Lines {
  static constexpr int fours = hn::MaxLanes(Tag()) / 4;
  const char* firsts[fours];
  Index steps[4];

  HWY_INLINE Lines(const float* first, Index stride)
      : steps{0, 4 * stride, 8 * stride, 12 * stride} {
    NETKILN_UNROLLED
    for (int i = 0; i < fours; ++i) {
      firsts[i] = reinterpret_cast<const char*>(first + 4 * i * stride);
      pin(firsts[i]);
    }
  }

  /// Four values from `along` on, of line `line` of every four.
  template <class Part = Tag, int first = 0>
  HWY_INLINE hn::Vec<Part> load_fours(int line, Index along) const {
    constexpr int width = hn::MaxLanes(Part());
    if constexpr (width == 4) {
      return hn::LoadU(Part(), reinterpret_cast<const float*>(firsts[first] + steps[line]) + along);
    } else {
      using Half = hn::Half<Part>;
      return Combine(Part(), load_fours<Half, first + width / 8>(line, along),
                     load_fours<Half, first>(line, along));
    }
  }
};

/// Turns `count` values of each line into as many rows.
template <class Tag, int count>
HWY_INLINE void transpose_block(const float* from, Index from_stride, float* to, Index to_stride) {
  const Tag tag;
  const hn::Repartition<double, Tag> pairs;
  const Lines<Tag> lines(from, from_stride);
  NETKILN_UNROLLED
  for (int along = 0; along < count; along += 4, to += 4 * to_stride) {
    pin(to);
    const auto a = lines.load_fours(0, along);
    const auto b = lines.load_fours(1, along);
    const auto c = lines.load_fours(2, along);
    const auto d = lines.load_fours(3, along);
    const auto ab_low = hn::BitCast(pairs, InterleaveLower(tag, a, b));
    const auto cd_low = hn::BitCast(pairs, InterleaveLower(tag, c, d));
    const auto ab_high = hn::BitCast(pairs, InterleaveUpper(tag, a, b));
    const auto cd_high = hn::BitCast(pairs, InterleaveUpper(tag, c, d));
    hn::StoreU(hn::BitCast(tag, InterleaveLower(pairs, ab_low, cd_low)), tag, to);
    hn::StoreU(hn::BitCast(tag, InterleaveUpper(pairs, ab_low, cd_low)), tag, to + to_stride);
    hn::StoreU(hn::BitCast(tag, InterleaveLower(pairs, ab_high, cd_high)), tag, to + 2 * to_stride);
    hn::StoreU(hn::BitCast(tag, InterleaveUpper(pairs, ab_high, cd_high)), tag, to + 3 * to_stride);
  }
}

/// A block at an edge moves back to overlap the one before it.
template <class Tag = Floats>
void transpose(ConstMatrix from, Matrix to) {
  constexpr Index width = hn::MaxLanes(Tag());
  if constexpr (width < 4) {
    for (Index column = 0; column < from.columns; ++column) {
      for (Index row = 0; row < from.rows; ++row) {
        to.data[row * to.row_stride + column] =
            from.data[column * from.column_stride + row * from.row_stride];
      }
    }
  } else if (from.columns < width || from.rows < 4 || from.row_stride != 1) {
    transpose<hn::Half<Tag>>(from, to);
  } else {
    // Squares of a cache line's side, so that both sides use up every line that they touch.
    constexpr Index side = 16;
    Index top = 0;
    for (Index first = 0; first < from.columns; first += side) {
      for (top = 0; top + side <= from.rows; top += side) {
        for (Index next = first; next < std::min(first + side, from.columns); next += width) {
          const Index column = std::min(next, from.columns - width);
          transpose_block<Tag, side>(from.data + column * from.column_stride + top,
                                     from.column_stride, to.data + top * to.row_stride + column,
                                     to.row_stride);
        }
      }
    }
    for (; top < from.rows; top += 4) {
      const Index row = std::min(top, from.rows - 4);
      for (Index next = 0; next < from.columns; next += width) {
        const Index column = std::min(next, from.columns - width);
        transpose_block<Tag, 4>(from.data + column * from.column_stride + row, from.column_stride,
                                to.data + row * to.row_stride + column, to.row_stride);
      }
    }
  }
}

void copy(ConstMatrix from, Matrix to) {
  from.column_stride == 1 ? copy_rows(from, to) : transpose(from, to);
}

void add_products(const float* left, const float* right, float* sums, Index count) {
  Index at = 0;
  for (; at + lanes <= count; at += lanes) {
    store(fused(load(left + at), load(right + at), load(sums + at)), sums + at);
  }
  if (const Index rest = count - at; rest > 0) {
    store_first(fused(load_first(left + at, rest), load_first(right + at, rest),
                      load_first(sums + at, rest)),
                sums + at, rest);
  }
}

}  // namespace

void add_copy(Unit& unit) {
  unit.copy = copy;
  unit.add_products = add_products;
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
