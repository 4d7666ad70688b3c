#pragma once

#include <array>
#include <netkiln/portable.hpp>
#include <netkiln/vectorize.hpp>
#include <span>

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

/// Of one value or more. A NaN among them may be passed over.
inline float largest_of(std::span<const float> values) {
  float result = 0;
  vectorized([values, &result] {
    float largest = values[0];
#pragma omp simd reduction(max : largest)
    for (std::size_t i = 0; i < values.size(); ++i) {
      const float value = values[i];
      largest = value > largest ? value : largest;
    }
    result = largest;
  });
  return result;
}

/// portable::exp for x up to 88, which spares it the care for overflow.
inline float vector_exp(float x) {
  const auto [power, excess] = portable::detail::exponential(x);
  return x < -87 ? 0 : (1 + excess) * power;
}

}  // namespace netkiln
