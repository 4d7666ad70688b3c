#pragma once

#include "data/series/series_history.hpp"
#include "data/windows/stretches.hpp"

namespace netkiln {

enum class WindowUse {
  training,
  held_out,
  /// Of a whole file, for `evaluate`.
  measured,
  /// One for each series, after its end.
  future
};

/// Windows of one series, each one step after the other.
struct WindowRun {
  Index first_window;
  Index count;
  Origin first;
  /// Targets from this row on are hidden.
  Index end;
  /// The naive error is that of the rows before this one.
  Index end_of_past;
  float weight = 1;
};

/// `stretches` has one for each series. A model that is `told_of_gaps` is also given windows that
/// reach before a series' start or past a stretch's end. Other windows lack a part only where a
/// forecast is asked for.
std::vector<WindowRun> window_runs(const RawRows& rows, const std::vector<Stretch>& stretches,
                                   const ForecastEncoding& forecast, WindowUse use,
                                   bool told_of_gaps);

}  // namespace netkiln
