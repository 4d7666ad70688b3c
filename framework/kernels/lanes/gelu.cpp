#include "kernels/lanes/lanes.hpp"

// The normal distribution's tail is 2 to the power of a polynomial, which takes no division. The
// coefficients are minimax fits. GELU is then off by under 3e-7, and its slope by about 1e-6.

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
namespace {

/// Beyond it, the tail is under 1e-9 and counts as 0.
constexpr float longest_tail = 6;
constexpr std::array tail_exponent{-1.0F,          -1.15112493F,     -0.459025909F,  -0.0530511417F,
                                   0.00783765147F, -0.000692828421F, 2.41335079e-05F};
/// 2^x, for x from -1/2 to 1/2.
constexpr std::array power_of_two{1.0F,          0.693146978F,   0.240222419F,
                                  0.0555073377F, 0.00967152298F, 0.00132647564F};
/// The density over the tail, which is the slope of its logarithm but for the sign.
constexpr auto density_per_tail = [] {
  std::array<float, tail_exponent.size() - 1> slopes{};
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    slopes[i] = -0.693147181F * static_cast<float>(i + 1) * tail_exponent[i + 1];
  }
  return slopes;
}();

/// So many vectors go through each step together, since one would wait for its own results.
constexpr int gelu_vectors = 4;
constexpr Index gelu_block = gelu_vectors * lanes;
using GeluBlock = RowSums<gelu_vectors>;

template <std::size_t count>
HWY_INLINE void set_to_polynomial(const GeluBlock& x, const std::array<float, count>& coefficients,
                                  GeluBlock& values) {
  NETKILN_UNROLLED
  for (std::size_t term = 1; term <= count; ++term) {
    const Vector coefficient = splat(coefficients[count - term]);
    NETKILN_UNROLLED
    for (int i = 0; i < gelu_vectors; ++i) {
      values.sums[i] = term == 1 ? coefficient : fused(values.sums[i], x.sums[i], coefficient);
    }
  }
}

/// With `is_backward`, the slopes times `factors`.
template <bool is_backward>
HWY_INLINE void gelu_of_block(const float* input, const float* factors, float* output) {
  const hn::RebindToSigned<Floats> integers;
  GeluBlock size;
  NETKILN_UNROLLED
  for (int i = 0; i < gelu_vectors; ++i) {
    size.sums[i] = hn::Min(hn::Abs(load(input + i * lanes)), splat(longest_tail));
  }
  GeluBlock exponent;
  set_to_polynomial(size, tail_exponent, exponent);
  // Adding 1.5 × 2^23 rounds the exponent, and leaves it in the low bits.
  GeluBlock shifted;
  NETKILN_UNROLLED
  for (int i = 0; i < gelu_vectors; ++i) {
    shifted.sums[i] = hn::Add(exponent.sums[i], splat(0x1.8p23F));
    exponent.sums[i] = hn::Sub(exponent.sums[i], hn::Sub(shifted.sums[i], splat(0x1.8p23F)));
  }
  GeluBlock tail;
  set_to_polynomial(exponent, power_of_two, tail);
  GeluBlock density;
  set_to_polynomial(size, density_per_tail, density);
  NETKILN_UNROLLED
  for (int i = 0; i < gelu_vectors; ++i) {
    const auto bits = hn::Add(hn::BitCast(integers, tail.sums[i]),
                              hn::ShiftLeft<23>(hn::BitCast(integers, shifted.sums[i])));
    const Vector beyond =
        hn::IfThenElseZero(hn::Lt(size.sums[i], splat(longest_tail)), hn::BitCast(floats, bits));
    const Vector x = load(input + i * lanes);
    const Vector share =
        hn::IfThenElse(hn::Lt(x, hn::Zero(floats)), beyond, hn::Sub(splat(1), beyond));
    if constexpr (is_backward) {
      store(hn::Mul(fused(x, hn::Mul(beyond, density.sums[i]), share), load(factors + i * lanes)),
            output + i * lanes);
    } else {
      store(hn::Mul(x, share), output + i * lanes);
    }
  }
}

template <bool is_backward>
void gelu_blocks(const float* input, const float* factors, float* output, Index count) {
  Index at = 0;
  for (; at + gelu_block <= count; at += gelu_block) {
    gelu_of_block<is_backward>(input + at, factors + at, output + at);
  }
  if (at < count) {
    std::array<float, gelu_block> last_values{};
    std::array<float, gelu_block> last_factors{};
    std::copy(input + at, input + count, last_values.begin());
    std::copy(factors + at, factors + count, last_factors.begin());
    gelu_of_block<is_backward>(last_values.data(), last_factors.data(), last_values.data());
    std::copy_n(last_values.begin(), count - at, output + at);
  }
}

void fused_gelu(const float* input, float* output, Index count) {
  gelu_blocks<false>(input, input, output, count);
}

}  // namespace

void add_gelu(Unit& unit) {
  unit.gelu = fused_gelu;
  unit.gelu_backward = gelu_blocks<true>;
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
