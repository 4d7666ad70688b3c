#pragma once

#include <optional>
#include <string_view>

namespace netkiln {

/// What a date's own spelling can leave open.
struct DateStyle {
  /// Decides 01/02/2024.
  bool day_first = true;
  /// The first of the hundred years that two digits stand for.
  int first_year = 1969;
};

struct WrittenDate {
  /// Since 1970, in UTC.
  double days = 0;
  int year = 0;
  bool has_short_year = false;
};

/// A day with or without a time, or the start of a month or a quarter.
std::optional<WrittenDate> written_date(std::string_view cell, DateStyle style);

/// The minutes that a time with a zone, such as 09:30+01:00 or 09:30Z, is ahead of UTC.
std::optional<int> written_offset(std::string_view cell);

/// Hours since midnight, for a time of day such as 14:30 or 2:30:15 pm.
std::optional<double> written_time(std::string_view cell);

}  // namespace netkiln
