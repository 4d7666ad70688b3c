#pragma once

#include "data/windows/stretches.hpp"
#include "formats/series/calendar.hpp"

namespace netkiln {

/// Every window whose horizon lies within one of the stretches. The set's inputs have the
/// encoding's columns in its order, and its targets are those of one step.
std::shared_ptr<const Split> series_windows(const RowSet& set,
                                            const std::vector<Stretch>& stretches,
                                            const Encoding& encoding);

/// For each series, the horizon after its end.
std::vector<Stretch> series_futures(const RawRows& rows, Index horizon);

/// Lines for the user about the distance between the rows, and series too short for a window.
std::vector<std::string> describe_series(const RawRows& rows, const TimeStep& step,
                                         Index least_rows);

}  // namespace netkiln
