#pragma once

#include <array>
#include <netkiln/tensor.hpp>
#include <vector>

namespace netkiln {

/// What follows a series by the classical methods, which see nothing but that series' past.
struct StatisticalForecast {
  /// `smoothed` is a mean of the first two and of many smoothers, each weighed by how well it would
  /// have forecast the past. `grown_season` is the last one with the usual change between seasons.
  enum Method {
    last_value,
    last_season,
    theta,
    damped_trend,
    long_mean,
    smoothed,
    grown_season,
    methods
  };

  /// These have a value for each step ahead.
  std::array<std::vector<double>, methods> by_method;
  /// A mean of the last two.
  std::vector<double> blend;
  /// The mean size of the errors that `smoothed` has made.
  std::vector<double> spread;

  /// NaN is a missing value, which the first is not. `seasons` are a short and a long one, or 0.
  /// `known` has the columns that are known ahead, with a row for each step, and may have none.
  StatisticalForecast(std::span<const double> past, Index horizon, std::array<Index, 2> seasons,
                      ConstTensor known = {});
};

}  // namespace netkiln
