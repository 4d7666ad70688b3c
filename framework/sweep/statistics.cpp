#include "sweep/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace netkiln {
namespace {

/// Both tails of Student's distribution. With t = sqrt(freedom) tan(angle) its density becomes a
/// power of the angle's cosine on a finite range, which Simpson's rule integrates well.
double student_tails(double t, double freedom) {
  constexpr int intervals = 512;
  const double first = std::atan(std::abs(t) / std::sqrt(freedom));
  const double width = (std::numbers::pi / 2 - first) / intervals;
  double sum = 0;
  for (int point = 0; point <= intervals; ++point) {
    const int weight = point == 0 || point == intervals ? 1 : 2 + 2 * (point % 2);
    sum += weight * std::pow(std::max(std::cos(first + point * width), 0.0), freedom - 1);
  }
  const double whole = std::exp(std::lgamma(freedom / 2) - std::lgamma((freedom + 1) / 2)) /
                       std::numbers::inv_sqrtpi / 2;
  return std::min(sum * width / 3 / whole, 1.0);
}

}  // namespace

SampleSummary SampleSummary::of(std::span<const double> values) {
  // Welford's method, so that equal values have exactly their own mean and no deviation.
  SampleSummary sample;
  double squares = 0;
  for (const double value : values) {
    const double gap = value - sample.mean;
    sample.mean += gap / static_cast<double>(++sample.count);
    squares += gap * (value - sample.mean);
  }
  if (sample.count > 1) {
    sample.deviation = std::sqrt(squares / static_cast<double>(sample.count - 1));
  }
  return sample;
}

std::optional<double> welch_p_value(const SampleSummary& one, const SampleSummary& other) {
  if (!one.deviation || !other.deviation) {
    return std::nullopt;
  }
  const auto variance_of_mean = [](const SampleSummary& sample) {
    return *sample.deviation * *sample.deviation / static_cast<double>(sample.count);
  };
  const double variance = variance_of_mean(one) + variance_of_mean(other);
  if (variance == 0) {
    return one.mean == other.mean ? 1 : 0;
  }
  const auto share = [&](const SampleSummary& sample) {
    return std::pow(variance_of_mean(sample) / variance, 2) / static_cast<double>(sample.count - 1);
  };
  return student_tails((one.mean - other.mean) / std::sqrt(variance),
                       1 / (share(one) + share(other)));
}

}  // namespace netkiln
