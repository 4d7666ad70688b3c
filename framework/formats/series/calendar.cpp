#include "formats/series/calendar.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <set>

#include "support/messages.hpp"

namespace netkiln {
namespace {

namespace chrono = std::chrono;

/// The year 9999. The calendar's types hold little more.
constexpr double last_day = 2'932'896;

Index whole_day(double time) {
  return static_cast<Index>(std::floor(std::min(time, last_day) + 0.5e-3 / day_seconds));
}

chrono::year_month_day civil_day(double time) {
  return chrono::sys_days(chrono::days(whole_day(time)));
}

double days_of(chrono::year_month_day day) {
  return static_cast<double>(chrono::sys_days(day).time_since_epoch().count());
}

Index month_count(double time) {
  const chrono::year_month_day day = civil_day(time);
  return 12 * Index{static_cast<int>(day.year())} + static_cast<unsigned>(day.month()) - 1;
}

/// Days from a Monday that is earlier than any date.
constexpr Index first_monday = -3 - 7 * 200'000;

Index weekday_count(double time) {
  const Index days = whole_day(time) - first_monday;
  return days / 7 * 5 + std::min<Index>(days % 7, 4);
}

/// The days of the month and of the week that some times fall on.
struct DaysSeen {
  unsigned earliest = 31;
  unsigned latest = 1;
  bool are_month_ends = true;
  bool has_weekend = false;

  void add(double time) {
    const auto day = static_cast<unsigned>(civil_day(time).day());
    earliest = std::min(earliest, day);
    latest = std::max(latest, day);
    are_month_ends = are_month_ends && civil_day(time + 1).day() == chrono::day(1);
    has_weekend = has_weekend || day_of_week(time) >= 5;
  }
};

/// The steps that exist before this one, which is counted as if all did.
Index open_steps_before(const TimeStep& step, Index count) {
  const Index week = step.steps_in_week();
  return count / week * std::ssize(step.open) +
         (std::ranges::lower_bound(step.open, count % week) - step.open.begin());
}

/// "Monday to Saturday, 07:00 to 17:00".
std::string open_text(const TimeStep& step) {
  constexpr std::array names{"Monday", "Tuesday",  "Wednesday", "Thursday",
                             "Friday", "Saturday", "Sunday"};
  const Index in_a_day = step.steps_in_week() / 7;
  std::set<Index> days;
  std::set<Index> hours;
  for (const Index open : step.open) {
    days.insert(open / in_a_day);
    hours.insert(open % in_a_day);
  }
  std::vector<std::string> parts;
  if (*days.rbegin() - *days.begin() + 1 > std::ssize(days) || days.size() == 1) {
    std::ranges::transform(days, std::back_inserter(parts),
                           [&](Index day) { return names.at(day); });
  } else if (days.size() < names.size()) {
    parts.push_back(fmt::format("{} to {}", names.at(*days.begin()), names.at(*days.rbegin())));
  }
  const auto clock = [&step](Index hour) {
    const Index minutes = std::llround((static_cast<double>(hour) * step.size + step.phase) / 60);
    return fmt::format("{:02}:{:02}", minutes / 60, minutes % 60);
  };
  if (std::ssize(hours) < in_a_day) {
    parts.push_back(clock(*hours.begin()) + " to " + clock(*hours.rbegin()));
  }
  return parts.empty() ? "not all week" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::pair<int, int> day_of_month(double time) {
  const chrono::year_month_day day = civil_day(time);
  const chrono::year_month_day end = day.year() / day.month() / chrono::last;
  return {static_cast<unsigned>(day.day()), static_cast<unsigned>(end.day())};
}

Index day_of_week(double time) { return (whole_day(time) - first_monday) % 7; }

double TimeStep::length() const {
  if (unit == Unit::months || unit == Unit::month_ends) {
    return size * days_in_a_month;
  }
  return unit == Unit::seconds ? size / day_seconds : size;
}

Index TimeStep::steps_in_week() const {
  const double steps = 7 * day_seconds / size;
  return unit == Unit::seconds && steps == std::floor(steps) ? static_cast<Index>(steps) : 0;
}

Index TimeStep::count_at(double time) const {
  const double days = std::clamp(time, -1e6, last_day) - static_cast<double>(first_monday);
  return std::llround((days * day_seconds - phase) / size);
}

bool TimeStep::is_open(double time) const {
  return open.empty() || std::ranges::binary_search(open, count_at(time) % steps_in_week());
}

std::optional<double> day_number(double year, double month, double day) {
  const auto is_within = [](double part, double most) {
    return part >= 1 && part <= most && part == std::floor(part);
  };
  if (!is_within(year, 9999) || !is_within(month, 12) || !is_within(day, 31)) {
    return std::nullopt;
  }
  const auto date =
      chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  return date.ok() ? std::optional(days_of(date)) : std::nullopt;
}

TimeStep TimeStep::of(const Column& time, const RawRows& rows) {
  const bool is_date = time.kind == Column::Kind::date;
  LongArray<double> distances;
  DaysSeen days;
  for (Index row = 0; row < rows.count; ++row) {
    if (!std::ranges::binary_search(rows.timeline.starts, row)) {
      distances.push_back(time.cells.at(row) - time.cells.at(row - 1));
    }
    if (is_date) {
      days.add(time.cells.at(row));
    }
  }
  if (distances.empty()) {
    return is_date ? TimeStep{Unit::seconds, day_seconds} : TimeStep();
  }
  const auto middle = distances.begin() + (std::ssize(distances) - 1) / 2;
  std::ranges::nth_element(distances, middle);
  const double usual = *middle;
  if (!is_date) {
    return {Unit::numbers, std::stod(fmt::format("{:.9g}", usual))};
  }
  // The first or the last working day of each month moves by a few days.
  if (usual >= 28 && days.latest - days.earliest <= 5 &&
      (usual > 28 || days.earliest == days.latest || days.are_month_ends)) {
    return {days.are_month_ends ? Unit::month_ends : Unit::months, std::round(usual / 30.44)};
  }
  const double seconds = std::max(std::round(usual * day_seconds * 1000), 1.0) / 1000;
  if (seconds == day_seconds && !days.has_weekend && std::ranges::max(distances) >= 3) {
    return {Unit::weekdays, 1};
  }
  return {Unit::seconds, seconds};
}

double TimeStep::after(double time, Index count) const {
  if (!open.empty()) {
    const Index from = count_at(time);
    const Index position = std::max<Index>(open_steps_before(*this, from) + count, 0);
    count =
        position / std::ssize(open) * steps_in_week() + open[position % std::ssize(open)] - from;
  }
  const double distance = size * static_cast<double>(count);
  if (unit == Unit::numbers || unit == Unit::seconds) {
    return time + (unit == Unit::seconds ? distance / day_seconds : distance);
  }
  const double time_of_day = time - static_cast<double>(whole_day(time));
  if (unit == Unit::weekdays) {
    const Index weekdays = weekday_count(time) + count;
    const Index day = weekdays / 5 * 7 + weekdays % 5 + first_monday;
    return static_cast<double>(day) + time_of_day;
  }
  const auto months = static_cast<int>(
      std::clamp(static_cast<double>(month_count(time)) + distance, 0.0, 119'999.0));
  const chrono::year_month_day end = chrono::year(months / 12) / (months % 12 + 1) / chrono::last;
  const chrono::day day =
      unit == Unit::month_ends ? end.day() : std::min(end.day(), civil_day(time).day());
  return days_of(end.year() / end.month() / day) + time_of_day;
}

double TimeStep::steps_between(double earlier, double later) const {
  if (!open.empty()) {
    return static_cast<double>(open_steps_before(*this, count_at(later)) -
                               open_steps_before(*this, count_at(earlier)));
  }
  if (unit == Unit::months) {
    return std::round((later - earlier) / days_in_a_month) / size;
  }
  if (unit == Unit::numbers || unit == Unit::seconds) {
    return (later - earlier) * (unit == Unit::seconds ? day_seconds : 1) / size;
  }
  const auto count = unit == Unit::weekdays ? weekday_count : month_count;
  return static_cast<double>(count(later) - count(earlier)) / size;
}

Index TimeStep::season() const {
  if (!open.empty()) {
    // A day is a season only if all days have the same hours.
    const Index in_a_day = steps_in_week() / 7;
    const Index first_day =
        std::ranges::lower_bound(open, (open[0] / in_a_day + 1) * in_a_day) - open.begin();
    bool are_alike = first_day > 1 && std::ssize(open) % first_day == 0;
    for (Index i = first_day; are_alike && i < std::ssize(open); ++i) {
      are_alike = (open[i] - open[i - first_day]) % in_a_day == 0;
    }
    return are_alike ? first_day : (open.size() > 1 ? std::ssize(open) : 0);
  }
  double steps = unit == Unit::weekdays ? 5 : (unit == Unit::numbers ? 0 : 12 / size);
  if (unit == Unit::seconds) {
    steps = size == 7 * day_seconds ? 52 : (size == day_seconds ? 7 : day_seconds / size);
  }
  return steps > 1 && steps == std::floor(steps) ? static_cast<Index>(steps) : 0;
}

Index TimeStep::long_season() const {
  const Index week = open.empty() ? steps_in_week() : std::ssize(open);
  if (size == day_seconds && unit == Unit::seconds) {
    return open.empty() ? 365 : (365 * week + 3) / 7;
  }
  return season() > 0 && week > season() ? week : 0;
}

std::string TimeStep::time_text(double time, bool with_hour) const {
  if (unit == Unit::numbers) {
    return fmt::format("{:.15g}", time);
  }
  const chrono::year_month_day day = civil_day(time);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                  static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
  const Index thousandths = std::max<Index>(
      std::llround((std::min(time, last_day) - days_of(day)) * day_seconds * 1000), 0);
  if (with_hour || thousandths > 0 ||
      (unit == Unit::seconds && std::fmod(size, day_seconds) != 0)) {
    const Index seconds = thousandths / 1000;
    text += fmt::format(" {:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  return text + (thousandths % 1000 > 0 ? fmt::format(".{:03}", thousandths % 1000) : "");
}

std::string TimeStep::text() const {
  if (!open.empty()) {
    return fmt::format("{} ({})", TimeStep{unit, size}.text(), open_text(*this));
  }
  if (unit == Unit::numbers) {
    return fmt::format("{:g}", size);
  }
  if (unit != Unit::seconds) {
    return counted(static_cast<Index>(size), unit == Unit::weekdays ? "weekday" : "month");
  }
  for (const auto& [word, seconds] : {std::pair{"week", 7 * day_seconds},
                                      {"day", day_seconds},
                                      {"hour", 3600},
                                      {"minute", 60},
                                      {"second", 1}}) {
    if (std::fmod(size, seconds) == 0) {
      return counted(static_cast<Index>(size / seconds), word);
    }
  }
  return fmt::format("{:g} seconds", size);
}

}  // namespace netkiln
