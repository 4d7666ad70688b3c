#include "formats/table/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "formats/numbers.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

constexpr std::size_t longest_date = 48;
constexpr std::string_view date_digits = "0123456789";
constexpr std::string_view date_letters = "abcdefghijklmnopqrstuvwxyz";

/// Takes the start of `text` that is made of `kinds`.
std::string_view take_run(std::string_view& text, std::string_view kinds) {
  const std::string_view run = text.substr(0, text.find_first_not_of(kinds));
  text.remove_prefix(run.size());
  return run;
}

/// -1 unless the text is 1 to `most` digits.
int small_number(std::string_view digits, std::size_t most = 4) {
  const std::optional<double> number = digits.size() <= most ? plain_number(digits) : std::nullopt;
  return number ? static_cast<int>(*number) : -1;
}

int month_number(std::string_view word) {
  constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const auto* month = std::ranges::find_if(
      months, [word](std::string_view name) { return word.size() >= 3 && name.starts_with(word); });
  return month == months.end() ? -1 : static_cast<int>(month - months.begin()) + 1;
}

std::optional<WrittenDate> date_of(int year, int month, int day, bool has_short_year = false) {
  const auto date = std::chrono::year(year) / month / day;
  if (year < 0 || day < 1 || day > 31 || month < 1 || month > 12 || !date.ok()) {
    return std::nullopt;
  }
  return WrittenDate{static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()),
                     year, has_short_year};
}

/// 1990-01, 01/1990, Jan 1990, 1990M01, 1990-Q1, Q1 1990 or 1990-W01.
std::optional<WrittenDate> month_or_quarter(std::string_view text) {
  std::array<std::string_view, 2> words;
  std::array<std::string_view, 2> numbers;
  std::string marks;
  for (std::size_t i = 0; i < 2; ++i) {
    words[i] = take_run(text, date_letters);
    marks += words[i].empty() ? "" : take_run(text, "-/., ");
    numbers[i] = take_run(text, date_digits);
    marks += take_run(text, "-/ ");
  }
  const bool year_first = numbers[0].size() == 4;
  const std::string_view year = numbers[year_first ? 0 : 1];
  const std::string_view part = numbers[year_first ? 1 : 0];
  const std::string_view word = words[words[0].empty() ? 1 : 0];
  if (!text.empty() || year.size() != 4 || small_number(year) < 1000 || small_number(year) > 2200 ||
      part.size() > 2 || (!words[0].empty() && !words[1].empty())) {
    return std::nullopt;
  }
  int month = part.empty() ? month_number(word) : -1;
  if (word == "w" && small_number(part) >= 1 && small_number(part) <= 53) {
    // ISO weeks start on Monday, and the first one has 4 January.
    WrittenDate date = *date_of(small_number(year), 1, 4);
    date.days += 7 * (small_number(part) - 1) - std::fmod(date.days + 3 + 7e6, 7);
    return date;
  }
  if (word == "q" && !part.empty()) {
    month = 3 * small_number(part) - 2;
  } else if (word == "m" || (word.empty() && (marks == "-" || marks == "/"))) {
    month = small_number(part);
  }
  return date_of(small_number(year), month, 1);
}

/// Jan-10, as a spreadsheet shows a month.
std::optional<WrittenDate> month_with_short_year(std::string_view text, DateStyle style) {
  const int month = month_number(take_run(text, date_letters));
  const int year = take_run(text, "-") == "-" && text.size() == 2 ? small_number(text) : -1;
  return year < 0
             ? std::nullopt
             : date_of(style.first_year + (year + 10'000 - style.first_year) % 100, month, 1, true);
}

std::optional<WrittenDate> take_day(std::string_view& text, DateStyle style) {
  std::array<std::string_view, 3> parts;
  std::array<std::string_view, 2> marks;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = take_run(text, date_digits);
    parts[i] = parts[i].empty() ? take_run(text, date_letters) : parts[i];
    if (i < marks.size()) {
      marks[i] = take_run(text, "-/., ");
    }
  }
  const bool named = month_number(parts[0]) > 0 || month_number(parts[1]) > 0;
  if (parts[0].size() == 4 && small_number(parts[0]) >= 0) {
    std::swap(parts[0], parts[2]);
  } else if (named ? month_number(parts[0]) > 0 : !style.day_first && marks[0] != ".") {
    std::swap(parts[0], parts[1]);
  }
  // 1.2.10 and 1-2-10 are more often versions and codes than dates.
  const bool short_year = parts[2].size() == 2 && (named || marks[0] == "/");
  const bool marked =
      marks[0] == marks[1] && (marks[0] == "-" || marks[0] == "/" || marks[0] == ".");
  const int day = small_number(parts[0]);
  const int month = named ? month_number(parts[1]) : small_number(parts[1]);
  int year = small_number(parts[2]);
  if ((!named && !marked) || (parts[2].size() != 4 && !short_year) || year < 0) {
    return std::nullopt;
  }
  year = short_year ? style.first_year + (year + 10'000 - style.first_year) % 100 : year;
  return date_of(year, month, day, short_year);
}

/// Seconds since midnight in UTC, from text like "9:30:15.5 pm +01:00".
std::optional<double> time_of_day(std::string_view text, int most_hours = 24) {
  int hours = small_number(take_run(text, date_digits), 7);
  const bool has_colon = take_run(text, ":") == ":";
  const int minutes = small_number(take_run(text, date_digits));
  const auto seconds =
      take_run(text, ":").empty() ? 0.0 : plain_number(take_run(text, "0123456789."));
  take_run(text, " ");
  const std::string_view word = take_run(text, date_letters);
  const bool half_day = word == "am" || word == "pm";
  if (!has_colon || hours < 0 || hours > most_hours || minutes < 0 || minutes > 59 || !seconds ||
      !(half_day || word.empty() || word == "z" || word == "utc" || word == "gmt")) {
    return std::nullopt;
  }
  hours = half_day ? hours % 12 + (word == "pm" ? 12 : 0) : hours;
  std::string zone(trimmed(text));
  std::erase(zone, ':');
  const std::optional<double> offset = zone.empty() ? 0.0 : plain_number(zone);
  if (!offset || (!zone.empty() && zone.size() != 3 && zone.size() != 5) ||
      std::abs(*offset) > 2400) {
    return std::nullopt;
  }
  const int clock = static_cast<int>(*offset) * (zone.size() == 3 ? 100 : 1);
  const int total_minutes = (hours - clock / 100) * 60 + minutes - clock % 100;
  return total_minutes * 60.0 + *seconds;
}

/// Drops a weekday, and moves a year that follows the time, as in C's "Fri Jul 1 09:30:00 2016".
std::string in_usual_order(const std::string& date) {
  std::string_view text = date;
  const std::string_view word = take_run(text, date_letters);
  const auto is_named = [word](std::string_view day) {
    return word.size() >= 3 && day.starts_with(word);
  };
  if (!std::ranges::any_of(
          std::array{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"},
          is_named)) {
    return date;
  }
  take_run(text, ",. ");
  const std::size_t time = text.rfind(' ', text.find(':'));
  const std::size_t year = text.rfind(' ');
  if (time >= year || year + 5 != text.size() ||
      text.find_first_not_of(date_digits, year + 1) != std::string_view::npos) {
    return std::string(text);
  }
  return std::string(text.substr(0, time))
      .append(text.substr(year))
      .append(text.substr(time, year - time));
}

}  // namespace

std::optional<WrittenDate> written_date(std::string_view cell, DateStyle style) {
  if (cell.size() < 6 || cell.size() > longest_date) {
    return std::nullopt;
  }
  const std::string plain = in_usual_order(folded(cell));
  std::string_view text = plain;
  std::optional<WrittenDate> date = take_day(text, style);
  if (!date) {
    date = month_or_quarter(plain);
    return date ? date : month_with_short_year(plain, style);
  }
  if (text.empty()) {
    return date;
  }
  const auto seconds = take_run(text, "t, ").empty() ? std::nullopt : time_of_day(text);
  date->days += seconds.value_or(0) / 86'400;
  return seconds ? date : std::nullopt;
}

std::optional<int> written_offset(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  if (colon == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string time = folded(cell.substr(colon));
  const std::size_t sign = time.find_first_of("+-");
  if (sign == std::string::npos) {
    const bool is_utc =
        time.ends_with('z') || time.find("utc") != time.npos || time.find("gmt") != time.npos;
    return is_utc ? std::optional(0) : std::nullopt;
  }
  // Midnight in that zone is so long before midnight in UTC.
  const auto seconds = time_of_day("0:00" + time.substr(sign, time.find(' ', sign) - sign));
  return seconds ? std::optional(static_cast<int>(-*seconds / 60)) : std::nullopt;
}

std::optional<double> written_time(std::string_view cell) {
  // The minutes have two digits, where a score such as 3:1 has one. A duration may pass a day.
  const bool is_negative = cell.starts_with('-');
  cell.remove_prefix(is_negative ? 1 : 0);
  const std::size_t colon = cell.find(':');
  if (colon > 7 || cell.size() > longest_date ||
      std::min(cell.find_first_not_of(date_digits, colon + 1), cell.size()) != colon + 3) {
    return std::nullopt;
  }
  const std::optional<double> seconds = time_of_day(folded(cell), 9'999'999);
  return seconds ? std::optional(*seconds / (is_negative ? -3600 : 3600)) : std::nullopt;
}

}  // namespace netkiln
