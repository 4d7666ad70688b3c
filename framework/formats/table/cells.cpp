#include "formats/table/cells.hpp"

#include <algorithm>
#include <array>
#include <chrono>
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

/// -1 unless the text is 1 to 4 digits.
int small_number(std::string_view digits) {
  const std::optional<double> number = digits.size() <= 4 ? plain_number(digits) : std::nullopt;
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

std::optional<double> take_day(std::string_view& text, bool day_first) {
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
  } else if (named ? month_number(parts[0]) > 0 : !day_first && marks[0] != ".") {
    std::swap(parts[0], parts[1]);
  }
  // 1.2.10 and 1-2-10 are more often versions and codes than dates.
  const bool short_year = parts[2].size() == 2 && (named || marks[0] == "/");
  const bool marked =
      marks[0] == marks[1] && (marks[0] == "-" || marks[0] == "/" || marks[0] == ".");
  const int day = small_number(parts[0]);
  const int month = named ? month_number(parts[1]) : small_number(parts[1]);
  int year = small_number(parts[2]);
  if ((!named && !marked) || (parts[2].size() != 4 && !short_year) || year < 0 || day < 1 ||
      day > 31 || month < 1 || month > 12) {
    return std::nullopt;
  }
  year += short_year ? (year < 69 ? 2000 : 1900) : 0;
  const auto date = std::chrono::year(year) / month / day;
  return date.ok() ? std::optional<double>(std::chrono::sys_days(date).time_since_epoch().count())
                   : std::nullopt;
}

/// Seconds since midnight in UTC, from text like "9:30:15.5 pm +01:00".
std::optional<double> time_of_day(std::string_view text) {
  int hours = small_number(take_run(text, date_digits));
  const bool has_colon = take_run(text, ":") == ":";
  const int minutes = small_number(take_run(text, date_digits));
  const auto seconds =
      take_run(text, ":").empty() ? 0.0 : plain_number(take_run(text, "0123456789."));
  take_run(text, " ");
  const std::string_view word = take_run(text, date_letters);
  const bool half_day = word == "am" || word == "pm";
  if (!has_colon || hours < 0 || hours > 24 || minutes < 0 || minutes > 59 || !seconds ||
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
  return total_minutes * 60 + *seconds;
}

}  // namespace

bool is_missing_text(std::string_view cell) {
  constexpr std::array<std::string_view, 13> marks{"",        "na",    "n/a",  "nan",  "null",
                                                   "?",       "<na>",  "\\n",  "#n/a", "#div/0!",
                                                   "#value!", "#num!", "#ref!"};
  return cell.size() <= 7 && std::ranges::count(marks, folded(cell)) > 0;
}

bool is_missing_number(std::string_view cell) {
  constexpr std::array<std::string_view, 7> marks{"none", "nat", "-", "--", "–", "—", "."};
  return is_missing_text(cell) || (cell.size() <= 4 && std::ranges::count(marks, folded(cell)) > 0);
}

std::optional<double> written_date(std::string_view cell, bool day_first) {
  if (cell.size() < 6 || cell.size() > longest_date) {
    return std::nullopt;
  }
  const std::string plain = folded(cell);
  std::string_view text = plain;
  const std::optional<double> day = take_day(text, day_first);
  if (!day || text.empty()) {
    return day;
  }
  const auto seconds = take_run(text, "t, ").empty() ? std::nullopt : time_of_day(text);
  return seconds ? std::optional(*day + *seconds / 86'400) : std::nullopt;
}

bool is_quantity(std::string_view cell) {
  return written_number(cell, false) || written_number(cell, true) || written_date(cell, true) ||
         written_date(cell, false);
}

}  // namespace netkiln
