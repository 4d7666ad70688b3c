#include "report/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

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

double Axis::value_at(double fraction) const {
  return logarithmic_ ? std::exp(std::lerp(std::log(low_), std::log(high_), fraction))
                      : std::lerp(low_, high_, fraction);
}

std::vector<Tick> Axis::even_ticks(int count, bool whole) const {
  const double gap = std::max(round_gap((high_ - low_) / count), whole ? 1.0 : 0.0);
  const int decimals = std::max(static_cast<int>(std::ceil(-std::log10(gap) - 1e-9)), 0);
  const bool short_enough = decimals <= 6 && std::max(-low_, high_) < 1e7;
  std::vector<Tick> ticks;
  for (const double value : multiples_between(low_, high_, gap)) {
    ticks.push_back({value, short_enough ? fmt::format("{:.{}f}", value, decimals)
                                         : fmt::format("{:.7g}", value)});
  }
  return ticks;
}

std::vector<Tick> Axis::ticks(int count, bool whole) const {
  if (!logarithmic_ || high_ < 10 * low_) {
    return even_ticks(count, whole && !logarithmic_);
  }
  const double first = std::log10(low_);
  const double last = std::log10(high_);
  const double ticks_a_decade = count / (last - first);
  const std::vector<double> factors = ticks_a_decade >= 3   ? std::vector{1.0, 2.0, 5.0}
                                      : ticks_a_decade >= 2 ? std::vector{1.0, 3.0}
                                                            : std::vector{1.0};
  std::vector<Tick> ticks;
  for (const double exponent :
       multiples_between(first - 1, last, std::max(1.0, round_gap(1 / ticks_a_decade)))) {
    for (const double factor : factors) {
      if (const double value = factor * std::pow(10, exponent); value >= low_ && value <= high_) {
        ticks.push_back({value, fmt::format("{:g}", value)});
      }
    }
  }
  return ticks;
}

std::optional<ChartAxes> axes_of(const Chart& chart, bool with_bands) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  double first_x = chart.logarithmic_x ? endless : 0;
  double last_x = 0;
  double low = endless;
  double high = -endless;
  for (const Curve& curve : chart.curves) {
    for (const CurvePoint& point : curve.points) {
      const double spread = with_bands && std::isfinite(point.spread) ? point.spread : 0;
      if (chart.can_show(point.y)) {
        first_x = std::min(first_x, point.x);
        last_x = std::max(last_x, point.x);
        // On a log scale, a band that nearly reaches 0 would take up most of the plot.
        low = std::min(low, point.y - (chart.logarithmic ? std::min(spread, point.y / 2) : spread));
        high = std::max(high, point.y + spread);
      }
    }
  }
  if (low > high) {
    return std::nullopt;
  }
  return ChartAxes{{first_x, last_x, chart.logarithmic_x}, {low, high, chart.logarithmic}};
}

}  // namespace netkiln
