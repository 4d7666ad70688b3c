#include "report/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace netkiln {
namespace {

/// The least of 1, 2 and 5 times a power of ten that is not below `gap`.
double round_gap(double gap) {
  const double power = std::pow(10, std::floor(std::log10(gap)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= gap) {
      return factor * power;
    }
  }
  return 10 * power;
}

std::vector<double> multiples_between(double low, double high, double gap) {
  constexpr double slack = 1e-9;
  const double first = std::ceil(low / gap - slack);
  const auto count = static_cast<int>(std::floor(high / gap + slack) - first) + 1;
  std::vector<double> multiples;
  multiples.reserve(std::max(count, 0));
  for (int index = 0; index < count; ++index) {
    multiples.push_back((first + index) * gap + 0.0);  // Adding zero turns -0 into 0.
  }
  return multiples;
}

}  // namespace

Axis::Axis(double low, double high, bool logarithmic)
    : low_(low), high_(high), logarithmic_(logarithmic) {
  if (high - low <= 1e-9 * std::abs(high)) {
    const double margin = high == 0 ? 1 : std::abs(high) / 10;
    low_ -= margin;
    high_ += margin;
  }
}

double Axis::fraction(double value) const {
  if (logarithmic_) {
    return (std::log(value) - std::log(low_)) / (std::log(high_) - std::log(low_));
  }
  return (value - low_) / (high_ - low_);
}

std::vector<double> Axis::ticks(int count, bool whole) const {
  if (!logarithmic_ || high_ < 10 * low_) {
    return multiples_between(low_, high_,
                             std::max(round_gap((high_ - low_) / count), whole ? 1.0 : 0.0));
  }
  const double first = std::log10(low_);
  const double last = std::log10(high_);
  const bool few_decades = 2 * (last - first) < count;
  std::vector<double> ticks;
  for (const double exponent :
       multiples_between(first - 1, last, std::max(1.0, round_gap((last - first) / count)))) {
    for (const double factor : {1, 3}) {
      const double tick = factor * std::pow(10, exponent);
      if (tick >= low_ && tick <= high_ && (factor == 1 || few_decades)) {
        ticks.push_back(tick);
      }
    }
  }
  return ticks;
}

std::string tick_label(double value) { return fmt::format("{:.7g}", value); }

}  // namespace netkiln
