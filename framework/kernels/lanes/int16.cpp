#include "kernels/lanes/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
namespace {

using Words = hn::RebindToSigned<Floats>;
using WordVector = hn::Vec<Words>;
constexpr Words words;

constexpr Index int16_panel_width = std::max<Index>(2 * lanes, 16);
constexpr int int16_vectors = int16_panel_width / lanes;
constexpr int int16_rows = lanes == 1 ? 1 : (lanes == 4 ? 4 : 6);

/// A vector for each part of a panel's row.
using WordRow = RowSums<int16_vectors, WordVector>;

/// Adds to each lane of the sums both products of the pair in `left` and that in `right`.
struct PairProducts {
  static HWY_INLINE void add(WordRow& row, WordVector left, const WordRow& right) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    // Assembly, since GCC's own order runs out of registers. Zen 3 is fastest on this one.
    decltype(left.raw) spare;
    asm volatile(
        "vpmaddwd %4, %2, %3\n\t"
        "vpmaddwd %5, %2, %2\n\t"
        "vpaddd %3, %0, %0\n\t"
        "vpaddd %2, %1, %1"
        : "+&v"(row.sums[0].raw), "+&v"(row.sums[1].raw), "+&v"(left.raw), "=&v"(spare)
        : "v"(right.sums[0].raw), "v"(right.sums[1].raw));
#else
    NETKILN_UNROLLED
    for (int i = 0; i < int16_vectors; ++i) {
      const WordVector other = right.sums[i];
      const WordVector lows = hn::Mul(hn::ShiftRight<16>(hn::ShiftLeft<16>(left)),
                                      hn::ShiftRight<16>(hn::ShiftLeft<16>(other)));
      const WordVector highs = hn::Mul(hn::ShiftRight<16>(left), hn::ShiftRight<16>(other));
      row.sums[i] = hn::Add(hn::Add(row.sums[i], lows), highs);
    }
#endif
  }
};

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
/// The same in one instruction, which Highway 1.0 lacks. Without AVX-512 it has another encoding.
struct VnniProducts {
  static HWY_INLINE void add(WordRow& row, WordVector left, const WordRow& right) {
    NETKILN_UNROLLED
    for (int i = 0; i < int16_vectors; ++i) {
#if HWY_TARGET == HWY_AVX2
      asm volatile("%{vex%} vpdpwssd %2, %1, %0"
                   : "+x"(row.sums[i].raw)
                   : "x"(left.raw), "x"(right.sums[i].raw));
#else
      asm volatile("vpdpwssd %2, %1, %0"
                   : "+v"(row.sums[i].raw)
                   : "v"(left.raw), "v"(right.sums[i].raw));
#endif
    }
  }
};
#endif

/// Scales the exact sums of the rows from `first` on, and adds them to their start.
template <int rows>
HWY_INLINE void end_int16_sums(const WordRow (&block)[rows], const int16::Product& product,
                               Index first) {
  const Vector per_unit = splat(1 / (int16::unit_integer * int16::unit_integer));
  const float* row_scales = product.left + first * int16::row_stride + product.pairs;
  const float* column_scales = product.panel + product.pairs * int16_panel_width;
  static constexpr std::array<float, int16_panel_width> zeros{};
  const bool has_start = product.start.data != nullptr;
  const Index start_stride = has_start ? product.start.row_stride : 0;
  const float* start = (has_start ? product.start.data : zeros.data()) + first * start_stride;
  const Index stride = product.result.row_stride;
  float* to = product.result.data + first * stride;
  NETKILN_UNROLLED
  for (int row = 0; row < rows; ++row, start += start_stride, to += stride) {
    const Vector row_scale = splat(row_scales[row * int16::row_stride]);
    NETKILN_UNROLLED
    for (int i = 0; i < int16_vectors; ++i) {
      store(fused(hn::Mul(hn::ConvertTo(floats, block[row].sums[i]), per_unit),
                  hn::Mul(row_scale, load(column_scales + i * lanes)), load(start + i * lanes)),
            to + i * lanes);
    }
  }
}

template <class Kind, int rows>
void int16_block(const int16::Product& product, Index first, Lookahead& next_panel,
                 Lookahead& next_left) {
  constexpr Index steps_at_once = 4;
  WordRow block[rows];
  NETKILN_UNROLLED
  for (int row = 0; row < rows; ++row) {
    NETKILN_UNROLLED
    for (int i = 0; i < int16_vectors; ++i) {
      block[row].sums[i] = hn::Zero(words);
    }
    for (Index column = 0; column < int16_panel_width; column += 16) {
      __builtin_prefetch(product.result.data + (first + row) * product.result.row_stride + column);
    }
  }
  const float* left = product.left + first * int16::row_stride;
  const float* panel = product.panel;
  Lookahead::Cursor of_panel = next_panel.take(product.pairs / steps_at_once);
  Lookahead::Cursor of_left = next_left.take(product.pairs / steps_at_once);
  for (const float* end = left + product.pairs; left < end;) {
    of_panel.request_line();
    of_left.request_line();
    NETKILN_UNROLLED
    for (Index step = 0; step < steps_at_once; ++step) {
      WordRow right;
      NETKILN_UNROLLED
      for (int i = 0; i < int16_vectors; ++i) {
        right.sums[i] = hn::BitCast(words, load(panel + step * int16_panel_width + i * lanes));
      }
      NETKILN_UNROLLED
      for (int row = 0; row < rows; ++row) {
        Kind::add(block[row], hn::BitCast(words, splat(left[row * int16::row_stride + step])),
                  right);
      }
    }
    left += steps_at_once;
    panel += steps_at_once * int16_panel_width;
    pin(left);
    pin(panel);
  }
  end_int16_sums(block, product, first);
}

template <class Kind, int... rows>
void int16_blocks(const int16::Product& product, Lookahead& next_panel, Lookahead& next_left,
                  std::integer_sequence<int, rows...>) {
  static constexpr std::array by_rows{int16_block<Kind, rows + 1>...};
  for (Index first = 0; first < product.result.rows;) {
    // A last block of very few rows would have too few sums, so the last two share.
    const Index rest = product.result.rows - first;
    const Index count = rest <= int16_rows ? rest : std::min<Index>(int16_rows, (rest + 1) / 2);
    by_rows[count - 1](product, first, next_panel, next_left);
    first += count;
  }
}

template <class Kind>
void multiply_pairs(const int16::Product& product, Lookahead& next_panel, Lookahead& next_left) {
  int16_blocks<Kind>(product, next_panel, next_left, std::make_integer_sequence<int, int16_rows>());
}

}  // namespace

void add_int16(Unit& unit) {
  unit.int16.panel_width = int16_panel_width;
  unit.int16.multiply = multiply_pairs<PairProducts>;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  unit.int16.multiply_vnni = multiply_pairs<VnniProducts>;
#endif
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
