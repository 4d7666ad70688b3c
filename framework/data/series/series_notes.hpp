#pragma once

#include "data/series/forecast_encoding.hpp"

namespace netkiln {

/// A line about the distance between the rows, and the steps that are missing. Empty if there is
/// nothing to say.
std::string describe_steps(const RawRows& rows);

/// Names the series with fewer rows than a window needs. Empty if there are none.
std::string describe_short_series(const RawRows& rows, Index least_rows);

/// For a forecast after the rows' end: a warning for each known column that lacks some of its
/// steps. Throws InputError if one lacks them all.
std::vector<std::string> check_known_columns(const RawRows& rows, const ForecastEncoding& forecast);

}  // namespace netkiln
