#pragma once

#include <netkiln/columns.hpp>
#include <optional>
#include <string>

namespace netkiln {

/// How far apart the rows of a series usually are. A date is a count of days since 1970.
struct TimeStep {
  /// With `numbers` the times are no dates. `month_ends` are the last days of months.
  enum class Unit { numbers, seconds, weekdays, months, month_ends };

  Unit unit = Unit::numbers;
  double size = 1;

  /// From the times of the rows, which rise within each series.
  static TimeStep of(const Column& time, const RawRows& rows);

  /// The time that is `count` steps later.
  double after(double time, Index count) const;
  /// About how many steps lie between two times.
  double steps_between(double earlier, double later) const;
  /// The steps in a day of hours, a week of days, or a year of weeks or months; or 0.
  Index season() const;

  /// Such as "2024-01-31" or "2024-01-31 14:00:00".
  std::string time_text(double time) const;
  /// Such as "1 hour" or "3 months".
  std::string text() const;
};

/// Nothing unless the calendar has that day.
std::optional<double> day_number(double year, double month, double day);

}  // namespace netkiln
