#pragma once

#include "data/series/forecast_encoding.hpp"
#include "data/series/statistical_forecast.hpp"
#include "data/split.hpp"

namespace netkiln {

/// Where a forecast starts, as rows of the table.
struct Origin {
  /// Its series' first row, and the one after the last, even of those without a target.
  Index start;
  Index stop;
  /// The first that is forecast.
  Index row;
};

/// What is computed of one target of a table of series, always from the rows before an origin.
class SeriesHistory {
 public:
  /// `forecast` must outlive it.
  SeriesHistory(Cells values, const ForecastEncoding& forecast)
      : values_(std::move(values)), forecast_(forecast) {}

  double at(Index row) const { return values_.at(row); }
  /// The latest value in a whole number of `period`s before a row, or else the latest of all. NaN
  /// if there is none.
  double repeated(Origin origin, Index row, Index period) const;

  /// The mean error of repeating the last season over these rows. Where that has none, it is that
  /// of the last value, then the values' size, and last 1.
  double naive_error(Index begin, Index end) const;
  /// The window's mean, and a naive error of the recent past.
  RowScale own_scale(Origin origin) const;

  /// The first row that the statistical methods read, which has a value; or the origin's own.
  Index first_studied(Origin origin) const;
  /// `known` has a row for each step from that one to the horizon's end.
  StatisticalForecast forecast(Origin origin, ConstTensor known = {}) const;

 private:
  std::array<Index, 2> studied_seasons(Origin origin) const;

  Cells values_;
  const ForecastEncoding& forecast_;
};

}  // namespace netkiln
