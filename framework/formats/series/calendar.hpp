#pragma once

#include <netkiln/columns.hpp>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

inline constexpr double day_seconds = 86'400;
inline constexpr double days_in_a_month = 365.2425 / 12;
/// The day that a spreadsheet counts its dates from, 30 December 1899.
inline constexpr double first_serial_day = -25'569;

/// How far apart the rows of a series usually are. A date is a count of days since 1970.
struct TimeStep {
  /// With `numbers` the times are no dates. `month_ends` are the last days of months.
  enum class Unit { numbers, seconds, weekdays, months, month_ends };

  Unit unit = Unit::numbers;
  double size = 1;
  /// For `seconds`, unless every step of the week exists: those that do, from 0 on Monday, in
  /// rising order. The first of the week begins `phase` seconds after midnight.
  std::vector<Index> open = {};
  double phase = 0;

  /// The median distance of the rows, which rise within each series. It has every day and hour, or
  /// is of `weekdays`.
  static TimeStep of(const Column& time, const RawRows& rows);

  /// The time that is `count` steps later.
  double after(double time, Index count) const;
  /// About how many steps lie between two times.
  double steps_between(double earlier, double later) const;
  /// Whether the week has a step at about this time.
  bool is_open(double time) const;
  /// The steps in a day of hours, a week of days, or a year of weeks or months; or 0.
  Index season() const;
  /// The same for a week of hours or a year of days.
  Index long_season() const;

  /// In days or in the times' own numbers, as if every step of the week existed. So are these two:
  /// the steps of a week, or 0 unless they fill it; and the steps since a Monday.
  double length() const;
  Index steps_in_week() const;
  Index count_at(double time) const;

  /// Such as "2024-01-31" or "2024-01-31 14:00:00".
  std::string time_text(double time, bool with_hour = false) const;
  /// Such as "1 hour" or "3 months", and the days and hours if it lacks some.
  std::string text() const;
};

/// Nothing unless the calendar has that day.
std::optional<double> day_number(double year, double month, double day);
/// The day of its month, from 1, and how many that has.
std::pair<int, int> day_of_month(double time);
/// From 0 for Monday.
Index day_of_week(double time);

}  // namespace netkiln
