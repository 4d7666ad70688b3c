#pragma once

#include <netkiln/columns.hpp>

#include "archive/figures.hpp"
#include "data/series/forecast_encoding.hpp"

namespace netkiln {

/// What the data adds to a forecast's figure.
struct ForecastContext {
  /// Empty if there is only one.
  std::string series = {};
  /// The target's values before those of the figure.
  std::vector<ForecastFigure::Point> past = {};
  /// The time of each row from `first_row` on. Empty if the rows have none.
  Index first_row = 0;
  std::vector<std::string> times = {};
};

/// `rows` are the table of series in the order of time.
ForecastContext context_of(const ForecastFigure& figure, const RawRows& rows,
                           const ForecastEncoding& encoding);

}  // namespace netkiln
