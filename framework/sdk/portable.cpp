#include <netkiln/portable.hpp>

// ldexp, frexp and round are exact, and so the same in every C library.

namespace netkiln::portable {
namespace {

/// ln 2 in two parts, of which the first has so few bits that its multiples are exact.
constexpr double ln2_high = 0x1.62e42feep-1;
constexpr double ln2_low = 0x1.a39ef35793c76p-33;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// e^r - 1 by Taylor's series, for |r| up to ln 2 / 2.
double small_expm1(double r) {
  return r + r * r *
                 detail::polynomial(r, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040,
                                    1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800,
                                    1.0 / 479001600, 1.0 / 6227020800);
}

/// sin(x + quarters × π/2).
double shifted_sin(double x, int quarters) {
  if (!std::isfinite(x)) {
    return not_a_number;
  }
  const double n = std::round(x * (2 / std::numbers::pi));
  const double r = ((x - n * 0x1.921fb544p0) - n * 0x1.0b4611a6p-34) - n * 0x1.3198a2e037073p-69;
  const int turn = (static_cast<int>(std::fmod(n, 4)) + 4 + quarters) % 4;
  const bool is_sine = turn % 2 == 0;
  double series = 1;
  for (int power = is_sine ? 17 : 18; power > 1; power -= 2) {
    series = 1 - series * r * r / (power * (power - 1));
  }
  return (turn < 2 ? series : -series) * (is_sine ? r : 1);
}

double whole_power(double base, std::uint64_t exponent) {
  double result = exponent % 2 == 1 ? base : 1;
  while ((exponent /= 2) > 0) {
    base *= base;
    result *= exponent % 2 == 1 ? base : 1;
  }
  return result;
}

}  // namespace

double exp(double x) {
  if (!(std::abs(x) < 750)) {
    return x < 0 ? 0 : x * std::numeric_limits<double>::infinity();
  }
  const double n = std::round(x * std::numbers::log2e);
  return std::ldexp(1 + small_expm1((x - n * ln2_high) - n * ln2_low), static_cast<int>(n));
}

double expm1(double x) { return std::abs(x) < ln2_high / 2 ? small_expm1(x) : exp(x) - 1; }

double log(double x) {
  if (x <= 0 || !std::isfinite(x)) {
    return x == 0 ? -std::numeric_limits<double>::infinity() : (x < 0 ? not_a_number : x);
  }
  int n = 0;
  double m = std::frexp(x, &n);
  if (m < std::numbers::sqrt2 / 2) {
    m *= 2;
    --n;
  }
  const double s = (m - 1) / (m + 1);
  const double series =
      s * detail::polynomial(s * s, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13,
                             2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21);
  return n * ln2_high + (series + n * ln2_low);
}

double log1p(double x) {
  const double sum = 1 + x;
  return sum == 1 ? x : log(sum) * (x > 0x1p60 ? 1 : x / (sum - 1));
}

double tanh(double x) {
  const double rise = expm1(std::abs(x) > 20 ? 40 : 2 * std::abs(x));
  return std::copysign(rise / (rise + 2), x);
}

double sin(double x) { return shifted_sin(x, 0); }
double cos(double x) { return shifted_sin(x, 1); }

double pow(double base, double exponent) {
  if (exponent == std::round(exponent) && std::abs(exponent) < 0x1p62) {
    const double power = whole_power(base, static_cast<std::uint64_t>(std::abs(exponent)));
    return exponent < 0 ? 1 / power : power;
  }
  return base == 1 ? 1 : exp(exponent * log(base));
}

}  // namespace netkiln::portable
