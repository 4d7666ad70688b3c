#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

// The C library's exp, log and the like round in their own way on each CPU and in each version.
// These use only +, -, × and ÷, so they give the same bits everywhere, as std::sqrt does. Those of
// floats also vectorize, and have a relative error under 1e-6; those of doubles, under 1e-14.

namespace netkiln::portable {
namespace detail {

template <class T, class... Rest>
constexpr T polynomial(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return first + x * polynomial(x, static_cast<T>(rest)...);
  }
}

/// e^x = power × (1 + excess).
struct Exponential {
  float power;
  float excess;
};

/// For x from -87 to 88.
inline Exponential exponential(float x) {
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n and leaves it in the low bits.
  constexpr float rounder = 0x1.8p23F;
  const float shifted = x * 1.44269504F + rounder;
  const float n = shifted - rounder;
  const float r = (x - n * 0.693359375F) + n * 2.12194440e-4F;
  return {std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127U) << 23U),
          r * polynomial(r, 1.0F, 0.5F, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720)};
}

/// erfc(x) × e^(x²), for x from 0 to 9.4: a minimax fit.
inline float scaled_erfc(float x) {
  const float t = 1 / (1 + 0.4F * x);
  return t * polynomial(t, 0.225431811F, 0.230084094F, 0.174478763F, 0.306230067F, -0.198488451F,
                        0.509693454F, -0.30066761F, 0.0532375002F);
}

/// sin(x + quarters × π/2).
inline float shifted_sin(float x, std::uint32_t quarters) {
  constexpr double rounder = 0x1.8p52;
  const double shifted = x * (2 / std::numbers::pi) + rounder;
  const double n = shifted - rounder;
  const auto r = static_cast<float>((x - n * 0x1.921fb5p0) - n * 0x1.110b4611a6263p-26);
  const std::uint32_t turn =
      static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(shifted)) + quarters;
  const float square = r * r;
  const float sine =
      r + r * square * polynomial(square, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880);
  const float cosine =
      polynomial(square, 1.0F, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
  const float value = (turn & 1U) == 0 ? sine : cosine;
  return (turn & 2U) == 0 ? value : -value;
}

}  // namespace detail

/// 0 below -87, so that it gives no denormal number.
inline float exp(float x) {
  const bool is_large = x > 88;
  const auto [power, excess] = detail::exponential(is_large ? (x > 89 ? 88 : x - 1) : x);
  return x < -87 ? 0 : (1 + excess) * power * (is_large ? std::numbers::e_v<float> : 1);
}

inline float expm1(float x) {
  const bool is_large = x > 88;
  const float bounded = x < -87 ? -87 : x;
  const auto [power, excess] = detail::exponential(is_large ? (x > 89 ? 88 : x - 1) : bounded);
  return (excess * power + (power - 1)) * (is_large ? std::numbers::e_v<float> : 1);
}

inline float log(float x) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr auto root_of_half = std::bit_cast<std::uint32_t>(std::numbers::sqrt2_v<float> / 2);
  // x = 2^n × m, with m between the roots of 1/2 and 2.
  const bool is_denormal = x < std::numeric_limits<float>::min();
  const auto bits = std::bit_cast<std::uint32_t>(x * (is_denormal ? 0x1p23F : 1)) - root_of_half;
  const auto m = std::bit_cast<float>((bits & 0x7F'FFFFU) + root_of_half);
  const float n =
      static_cast<float>(static_cast<std::int32_t>(bits) >> 23) - (is_denormal ? 23.0F : 0);
  const float s = (m - 1) / (m + 1);
  const float series = s * detail::polynomial(s * s, 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
  const float result = n * 0.693359375F + (series - n * 2.12194440e-4F);
  const float otherwise = x == 0 ? -infinity : std::numeric_limits<float>::quiet_NaN();
  return x > 0 ? (x == infinity ? x : result) : otherwise;
}

inline float log1p(float x) {
  // The quotient makes up for the rounding of the sum.
  const float sum = 1 + x;
  const float result = log(sum) * (x > 0x1p30F ? 1 : x / (sum - 1));
  return sum == 1 ? x : result;
}

inline float tanh(float x) {
  const float size = std::abs(x);
  const auto [power, excess] = detail::exponential(size > 10 ? 20 : 2 * size);
  const float rise = excess * power + (power - 1);
  return std::copysign(rise / (rise + 2), x);
}

/// 1 / (1 + e^-x).
inline float sigmoid(float x) {
  const auto [power, excess] = detail::exponential(x > 30 ? -30 : (x < -87 ? 87 : -x));
  const float result = 1 / (1 + (1 + excess) * power);
  return x < -87 ? 0 : result;
}

inline float erf(float x) {
  const float size = std::abs(x) > 4 ? 4 : std::abs(x);
  const float square = size * size;
  const float near =
      size * detail::polynomial(square, 1.12837917F, -0.376126258F, 0.112835851F, -0.0268538103F,
                                0.00518832407F, -0.000801015786F, 7.85373022e-05F);
  const float far = 1 - exp(-square) * detail::scaled_erfc(size);
  return std::copysign(size < 1 ? near : far, x);
}

/// Sines and cosines are of angles up to a million.
inline float sin(float x) { return detail::shifted_sin(x, 0); }
inline float cos(float x) { return detail::shifted_sin(x, 1); }

double exp(double x);
double expm1(double x);
double log(double x);
double log1p(double x);
double tanh(double x);
double sin(double x);
double cos(double x);
/// Its relative error is about 1e-16 times the exponent, or times the result's logarithm.
double pow(double base, double exponent);

}  // namespace netkiln::portable
