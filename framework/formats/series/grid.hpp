#pragma once

#include <span>

#include "formats/series/calendar.hpp"

namespace netkiln {

/// The times of a table's rows that have a value.
struct ObservedTimes {
  bool are_dates = false;
  /// All the different ones, in rising order.
  std::vector<double> different = {};
  /// The different distances from one to the next of its series, each with its count, in rising
  /// order. None is 0.
  std::vector<std::pair<double, Index>> distances = {};

  /// `times` rise within each series, but for those that are NaN and do not count.
  ObservedTimes(std::span<const double> times, std::span<const Index> starts, bool dates);

  /// The share of the distances that are about a whole number of steps.
  double share_on(const TimeStep& step, double tolerance) const;
};

/// The frequency, the days and the hours that the times keep to. Nothing if they keep to none.
std::optional<TimeStep> find_grid(const ObservedTimes& times);

/// The time that is next to the others among a few that lie far before or after them.
std::optional<double> find_stray_time(const ObservedTimes& times);

}  // namespace netkiln
