#include "sweep/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace netkiln {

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
  const double t = std::abs(one.mean - other.mean) / std::sqrt(variance);
  const double freedom = 1 / (share(one) + share(other));
  if (std::isnan(t) || std::isnan(freedom)) {  // The squares of huge values have overflowed.
    return std::nullopt;
  }
  return 2 * cdf(boost::math::students_t(freedom), -t);
}

}  // namespace netkiln
