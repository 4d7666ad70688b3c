#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <netkiln/vectorize.hpp>

namespace netkiln {

/// The sum of `term(i)` for i in [0, count), computed in vector lanes: no call may depend on
/// another. The order of the additions is the same at every vector width.
template <class Term>
double sum_over(Index count, Term term) {
  double total = 0;
  vectorized([count, term, &total] {
    constexpr Index lanes = 8;
    const Term local = term;
    std::array<double, lanes> partial{};
    Index first = 0;
    for (; first + lanes <= count; first += lanes) {
      detail::simd_loop(lanes, [&](Index lane) { partial[lane] += local(first + lane); });
    }
    double sum = 0;
    for (; first < count; ++first) {
      sum += local(first);
    }
    for (const double part : partial) {
      sum += part;
    }
    total = sum;
  });
  return total;
}

/// e^x for x <= 88, to a relative error of 4e-7, and 0 below -87. Unlike std::exp, it vectorizes.
inline float vector_exp(float x) {
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n and leaves it in the low bits.
  constexpr float rounder = 0x1.8p23F;
  const float shifted = x * 1.44269504F + rounder;
  const float n = shifted - rounder;
  const float r = (x - n * 0.693359375F) + n * 2.12194440e-4F;
  const float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)));
  const float series = 1 + r * (1 + r * (0.5F + r * tail));
  const auto power = std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127U) << 23U);
  return x < -87 ? 0 : series * power;
}

}  // namespace netkiln
