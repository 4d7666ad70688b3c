#pragma once

#include "data/encoding.hpp"
#include "formats/series/calendar.hpp"

namespace netkiln {

/// How a series is cut into windows, and how its time goes on.
struct ForecastEncoding {
  Index window = 1;
  Index horizon = 1;
  /// 0 if it has none.
  Index season = 0;
  TimeStep step = {};
  std::vector<std::string> time_names = {};
};

}  // namespace netkiln
