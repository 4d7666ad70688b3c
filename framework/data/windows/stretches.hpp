#pragma once

#include <array>
#include <functional>

#include "config/experiment.hpp"
#include "data/split.hpp"

namespace netkiln {

/// The rows of one series that are one split's targets. A window may look back as far as `start`.
struct Stretch {
  Index start = 0;
  Index begin = 0;
  Index end = 0;
};

/// For training, validation and test: a stretch of each series, which may be empty.
using TimeDivision = std::array<std::vector<Stretch>, 3>;

std::vector<Stretch> whole_series(const RawRows& rows);
Index count_rows(const std::vector<Stretch>& stretches);

/// The latest rows are for the test, and those before them for validation. Every series is cut at
/// the same times, or without times at the same shares. The rows that are `seen` stay in training.
/// Throws InputError.
TimeDivision divide_in_time(const SplitSection& split,
                            const std::function<Place(const std::string& key)>& place,
                            const RawRows& rows, const std::vector<bool>& seen = {});

}  // namespace netkiln
