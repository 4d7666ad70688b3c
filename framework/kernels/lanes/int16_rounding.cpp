#include "kernels/lanes/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
namespace {

// A line's squares are summed in eight chains, one for each pair of a group, which are then added
// by halves. So no unit takes more than eight lanes here.
using Eight = hn::CappedTag<float, int16::group_pairs>;
using Chains = hn::Vec<Eight>;
constexpr Eight eight;
constexpr Index chain_lanes = hn::MaxLanes(eight);
constexpr Index chain_count = int16::group_pairs;

/// Of the two values of a pair, which lie `apart`. It also bounds the square of each.
HWY_INLINE Chains pair_squares(const float* low, Index apart) {
  const Chains first = hn::LoadU(eight, low);
  const Chains second = hn::LoadU(eight, low + apart);
#if HWY_TARGET == HWY_SCALAR
  return fused(second, second, hn::Mul(first, first));
#else
  return hn::MulAdd(second, second, hn::Mul(first, first));
#endif
}

/// Adding 1.5 × 2^23 rounds to the nearest integer, and leaves that in the float's low bits.
HWY_INLINE auto rounded_bits(const float* values, Chains factor) {
  const Chains shift = hn::Set(eight, 0x1.8p23F);
#if HWY_TARGET == HWY_SCALAR
  const Chains sum = fused(hn::LoadU(eight, values), factor, shift);
#else
  const Chains sum = hn::MulAdd(hn::LoadU(eight, values), factor, shift);
#endif
  return hn::BitCast(hn::RebindToUnsigned<Eight>(), sum);
}

HWY_INLINE void round_pairs(const float* low, Index apart, Chains factor, float* to) {
  const auto first =
      hn::And(rounded_bits(low, factor), hn::Set(hn::RebindToUnsigned<Eight>(), 0xffff));
  const auto second = hn::ShiftLeft<16>(rounded_bits(low + apart, factor));
  hn::StoreU(hn::BitCast(eight, hn::Or(first, second)), eight, to);
}

/// Stores the scales of lines with these sums of squares and largest terms, and returns what their
/// values are to be multiplied by.
HWY_INLINE Chains choose_scales(Chains sum, Chains largest, float* scales) {
  const auto is_usual =
      hn::And(hn::Gt(sum, hn::Set(eight, 0x1p-100F)), hn::Lt(sum, hn::Set(eight, INFINITY)));
  const Chains scale = hn::Sqrt(
      hn::Max(hn::Mul(sum, hn::Set(eight, int16::scale_per_length * int16::scale_per_length)),
              hn::Mul(largest, hn::Set(eight, int16::scale_per_value * int16::scale_per_value))));
  hn::StoreU(hn::IfThenElseZero(is_usual, scale), eight, scales);
  return hn::IfThenElseZero(is_usual, hn::Div(hn::Set(eight, int16::unit_integer), scale));
}

/// Each lane is another line.
HWY_INLINE Chains add_chains(const Chains (&chain)[chain_count]) {
  return hn::Add(hn::Add(hn::Add(chain[0], chain[4]), hn::Add(chain[2], chain[6])),
                 hn::Add(hn::Add(chain[1], chain[5]), hn::Add(chain[3], chain[7])));
}

void round_columns(ConstMatrix lines, Matrix rounded) {
  const Index stride = lines.row_stride;
  const Index apart = chain_count * stride;
  for (Index column = 0; column < lines.columns; column += chain_lanes) {
    RowSums<chain_count, Chains> chains;
    NETKILN_UNROLLED
    for (Chains& sum : chains.sums) {
      sum = hn::Zero(eight);
    }
    Chains largest = hn::Zero(eight);
    for (Index top = 0; top < lines.rows; top += int16::group_depth) {
      const float* from = lines.data + top * stride + column;
      NETKILN_UNROLLED
      for (Index chain = 0; chain < chain_count; ++chain, from += stride) {
        const Chains squares = pair_squares(from, apart);
        chains.sums[chain] = hn::Add(chains.sums[chain], squares);
        largest = hn::Max(largest, squares);
      }
    }
    float* to = rounded.data + column;
    const Chains factor =
        choose_scales(add_chains(chains.sums), largest, to + lines.rows / 2 * rounded.row_stride);
    for (Index top = 0; top < lines.rows; top += int16::group_depth) {
      const float* from = lines.data + top * stride + column;
      NETKILN_UNROLLED
      for (Index pair = 0; pair < chain_count; ++pair, from += stride, to += rounded.row_stride) {
        round_pairs(from, apart, factor, to);
      }
    }
  }
}

/// Adds a row's chains in the order of `add_chains`, and finds the largest of their terms.
HWY_INLINE void measure_row(const float* row, Index depth, float& sum, float& largest) {
  std::array<float, chain_count> chains;
  Chains most = hn::Zero(eight);
  for (Index chain = 0; chain < chain_count; chain += chain_lanes) {
    Chains sums = hn::Zero(eight);
    _Pragma("GCC unroll 2") for (Index at = 0; at < depth; at += int16::group_depth) {
      const Chains squares = pair_squares(row + at + chain, chain_count);
      sums = hn::Add(sums, squares);
      most = hn::Max(most, squares);
    }
    hn::StoreU(sums, eight, &chains[chain]);
  }
  sum = ((chains[0] + chains[4]) + (chains[2] + chains[6])) +
        ((chains[1] + chains[5]) + (chains[3] + chains[7]));
  largest = hn::GetLane(hn::MaxOfLanes(eight, most));
}

/// As many rows at once as there are lanes, for their square roots and quotients.
void round_rows(ConstMatrix lines, Matrix rounded) {
  const Index depth = lines.columns;
  for (Index first = 0; first < lines.rows; first += chain_lanes) {
    const Index count = std::min(chain_lanes, lines.rows - first);
    std::array<float, chain_lanes> sums{};
    std::array<float, chain_lanes> largest{};
    for (Index i = 0; i < count; ++i) {
      measure_row(lines.data + (first + i) * lines.row_stride, depth, sums[i], largest[i]);
    }
    std::array<float, chain_lanes> scales;
    std::array<float, chain_lanes> factors;
    hn::StoreU(choose_scales(hn::LoadU(eight, sums.data()), hn::LoadU(eight, largest.data()),
                             scales.data()),
               eight, factors.data());
    for (Index i = 0; i < count; ++i) {
      const float* from = lines.data + (first + i) * lines.row_stride;
      float* to = rounded.data + (first + i) * rounded.row_stride;
      const Chains factor = hn::Set(eight, factors[i]);
      _Pragma("GCC unroll 2") for (Index pair = 0; pair < depth / 2; pair += chain_count) {
        for (Index chain = 0; chain < chain_count; chain += chain_lanes) {
          round_pairs(from + 2 * pair + chain, chain_count, factor, to + pair + chain);
        }
      }
      to[depth / 2] = scales[i];
    }
  }
}

}  // namespace

void add_int16_rounding(Unit& unit) {
  unit.int16.round_rows = round_rows;
  unit.int16.round_columns = round_columns;
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
