#include "formats/series/times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "formats/numbers.hpp"
#include "formats/series/calendar.hpp"
#include "formats/series/series_ids.hpp"
#include "formats/spelling.hpp"
#include "formats/table/dates.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr std::array<std::string_view, 8> time_parts{"year",   "month",  "day",     "hour",
                                                     "minute", "second", "quarter", "week"};
constexpr Index hour_part = 3;
constexpr Index quarter_part = 6;
constexpr Index week_part = 7;

/// A part of a time that is written as 07, Jul or Q3.
std::optional<double> written_part(const std::string& text) {
  if (const auto date = written_date(text + " 2000", {}); date && !plain_number(text)) {
    const double month = std::round((date->days - *day_number(2000, 1, 1)) / days_in_a_month);
    return text.size() == 2 ? month / 3 + 1 : month + 1;
  }
  return plain_number(text);
}

/// A position in `time_parts`, or -1.
Index time_part_of(const Column& column, bool takes_words = true) {
  const auto* part = std::ranges::find(time_parts, name_key(column.name));
  const bool has_parts =
      takes_words && column.kind == Column::Kind::text && !column.texts.empty() &&
      std::ranges::all_of(column.texts,
                          [](const std::string& text) { return written_part(text).has_value(); });
  return part != time_parts.end() && (column.kind == Column::Kind::number || has_parts)
             ? part - time_parts.begin()
             : -1;
}

/// The Monday of a week of ISO's, whose first has 4 January.
std::optional<double> day_of_numbered_week(double year, double week) {
  const std::optional<double> fourth = day_number(year, 1, 4);
  if (!fourth || week < 0 || week > 53 || week != std::floor(week)) {
    return std::nullopt;
  }
  return *fourth - static_cast<double>(day_of_week(*fourth)) + 7 * (week - 1);
}

/// Numbers such as 202452, if every row has one.
std::optional<LongArray<double>> packed_weeks(const Column& column, Index rows) {
  LongArray<double> days;
  for (Index row = 0; row < rows; ++row) {
    const double year = std::floor(column.cells.at(row) / 100);
    const double week = column.cells.at(row) - 100 * year;
    const auto day = day_of_numbered_week(year, week);
    if (!day || year < 1900 || year > 2200 || week < 1) {
      return std::nullopt;
    }
    days.push_back(*day);
  }
  return days;
}

/// Numbers such as 20240131 or 202401, if every row has one.
std::optional<LongArray<double>> packed_dates(const Column& column, Index rows) {
  LongArray<double> days;
  for (Index row = 0; row < rows; ++row) {
    const double written = column.cells.at(row);
    const double digits = column.cells.at(0) < 1e6 ? 100 * written + 1 : written;
    const double year = std::floor(digits / 1e4);
    const auto day =
        day_number(year, std::fmod(std::floor(digits / 100), 100), std::fmod(digits, 100));
    if (!day || year < 1700 || year > 2200) {
      return std::nullopt;
    }
    days.push_back(*day);
  }
  return days;
}

std::optional<LongArray<double>> days_in_numbers(const Column& column, Index rows,
                                                 bool is_calendar) {
  if (column.kind != Column::Kind::number) {
    return std::nullopt;
  }
  std::optional<LongArray<double>> days = packed_dates(column, rows);
  if (days || !is_calendar) {
    return days;
  }
  if (!has_serial_dates(column, rows)) {
    return packed_weeks(column, rows);
  }
  days.emplace(rows);
  for (Index row = 0; row < rows; ++row) {
    // A spreadsheet's fraction of a day is good to a second.
    (*days)[row] =
        std::round((column.cells.at(row) + first_serial_day) * day_seconds) / day_seconds;
  }
  return days;
}

/// A column of texts as the parts of a time that they spell.
Column parts_as_numbers(Column column, Index rows, const RowError& refuse) {
  std::vector<std::optional<double>> parts(column.texts.size());
  std::ranges::transform(column.texts, parts.begin(), written_part);
  LongArray<double> values(rows);
  for (Index row = 0; row < rows; ++row) {
    const auto text = static_cast<Index>(column.cells.at(row));
    if (!parts[text]) {
      throw refuse(row,
                   fmt::format("{} in column {} is no part of a time",
                               in_quotes(column.texts[text]), in_quotes(column.name)),
                   "write a number, or a month's name in English");
    }
    values[row] = parts[text].value_or(0);
  }
  column.kind = Column::Kind::number;
  column.cells = Cells::of(std::move(values));
  return column;
}

std::optional<double> time_of_parts(const std::vector<const Column*>& columns,
                                    const std::vector<Index>& parts, Index row) {
  std::array<double, time_parts.size()> values{0, 1, 1, 0, 0, 0, 1, -1};
  std::optional<double> day;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const double value = columns[i]->cells.at(row);
    if (columns[i]->kind == Column::Kind::date) {
      day = value;
    } else {
      values.at(parts[i]) = value;
    }
  }
  const auto [year, month, day_of_month, hour, minute, second, quarter, week] = values;
  if (!day && week != -1) {
    return day_of_numbered_week(year, week);
  }
  day = day ? day : day_number(year, month == 1 ? 3 * quarter - 2 : month, day_of_month);
  if (!day || std::min({hour, minute, second}) < 0 || hour > 24 || std::max(minute, second) > 60) {
    return std::nullopt;
  }
  return *day + (hour * 3600 + minute * 60 + second) / 86'400;
}

/// A column whose name does not say what it is follows the one before it, from the year down.
std::vector<Index> parts_of_time(const std::vector<const Column*>& columns) {
  std::vector<Index> parts;
  for (const Column* column : columns) {
    const Index named =
        column->kind == Column::Kind::time
            ? hour_part
            : (column->kind == Column::Kind::date ? hour_part - 1 : time_part_of(*column));
    const Index part = named >= 0 ? named : (parts.empty() ? 0 : parts.back() + 1);
    if (std::ranges::count(parts, part) > 0 || (named < 0 && part >= quarter_part)) {
      throw InputError::in_option(
          "time", "column " + in_quotes(column->name) + " adds nothing to the time",
          "list a date and a time of day, or the year, month, day, hour, minute and second");
    }
    parts.push_back(part);
  }
  return parts;
}

}  // namespace

bool is_named_like_time(const std::string& name) {
  constexpr std::array<std::string_view, 19> names{
      "date",  "time",      "timestamp", "t",       "step",    "period",   "ds",
      "day",   "week",      "month",     "year",    "quarter", "datetime", "datum",
      "fecha", "yearmonth", "yearweek",  "timeidx", "timestep"};
  const std::string key = name_key(name);
  return std::ranges::count(names, key) > 0 || (key.ends_with("date") && !key.ends_with("update"));
}

bool has_serial_dates(const Column& column, Index rows) {
  // From 1941 to 2091.
  constexpr double least = 15'000;
  constexpr double most = 70'000;
  const std::string key = name_key(column.name);
  bool fits = column.kind == Column::Kind::number && is_named_like_time(column.name) &&
              key != "t" && key.find("step") == std::string::npos && key != "timeidx" &&
              key != "time";
  for (Index row = 0; row < rows && fits; ++row) {
    fits = column.cells.at(row) > least && column.cells.at(row) < most;
  }
  return fits;
}

bool are_days_without_year(const std::vector<std::string>& cells) {
  Index runs = 0;
  Index others = 0;
  for (std::size_t i = 1; i < cells.size(); ++i) {
    const std::string& cell = cells[i];
    const std::size_t dash = cell.find('-');
    if (dash < 3 || dash + 3 != cell.size() || plain_number(cell.substr(0, 1)) ||
        plain_number(cell.substr(dash + 1)) > 31) {
      return false;
    }
    if (cell != cells[i - 1]) {
      ++(cell.compare(0, dash, cells[i - 1], 0, dash) == 0 ? runs : others);
    }
  }
  return runs > others;
}

std::string explain_lack_of_time(const RawRows& rows, bool looks_closer) {
  std::string note = "no column tells the time, so the rows are taken in the file's order";
  for (const Column* column : rows.with(Column::Role::input)) {
    Index even_steps = 0;
    for (Index row = 2; row < rows.count && column->kind == Column::Kind::number; ++row) {
      const double step = column->cells.at(row) - column->cells.at(row - 1);
      even_steps += step != 0 && step == column->cells.at(1) - column->cells.at(0) ? 1 : 0;
    }
    const bool has_labels = rows.count > 2 && 10 * std::ssize(column->texts) > 9 * rows.count &&
                            column->kind == Column::Kind::text;
    const bool is_named = is_named_like_time(column->name);
    if (!looks_closer || !(has_labels || is_named || column->kind == Column::Kind::time ||
                           2 * even_steps > rows.count)) {
      continue;
    }
    if (has_labels && is_named) {
      const auto odd = std::ranges::find_if(column->texts, [](const std::string& text) {
        return !written_date(text, {true}) && !written_date(text, {false});
      });
      throw file_error(
          rows.source, 0,
          fmt::format("column {} seems to be the time, but {} is no date", in_quotes(column->name),
                      in_quotes(odd != column->texts.end() ? *odd : column->texts[0])),
          "write its times as 2024-01-31 or as numbers; or, if the rows are in order from "
          "the oldest, list it in dataset.ignore");
    }
    return fmt::format("{}; if {} is the time, name it in dataset.time", note,
                       in_quotes(column->name));
  }
  return note;
}

void find_time_columns(RawRows& rows, bool is_calendar) {
  const auto choose = [&rows](const auto& is_wanted) {
    const auto found = std::ranges::find_if(rows.columns, [&](const Column& column) {
      return column.role == Column::Role::input && is_wanted(column);
    });
    if (found != rows.columns.end()) {
      found->role = Column::Role::order;
    }
    return found != rows.columns.end();
  };
  const auto choose_part = [&](Index part) {
    return choose([=](const Column& column) { return time_part_of(column, is_calendar) == part; });
  };
  const auto choose_kind = [&](Column::Kind kind) {
    return choose([kind](const Column& column) { return column.kind == kind; });
  };
  if (choose_kind(Column::Kind::date)) {
    const Cells& days = rows.find(Column::Role::order)->cells;
    bool has_hours = false;
    for (Index row = 0; row < rows.count; ++row) {
      has_hours = has_hours || days.at(row) > std::floor(days.at(row));
    }
    if (!has_hours && !choose_kind(Column::Kind::time) && choose_part(hour_part)) {
      choose_part(hour_part + 1);
    }
  } else if (choose_part(0)) {
    Index part = 1;
    while (part < quarter_part && choose_part(part)) {
      ++part;
    }
    if (part == 1 && !(is_calendar && choose_part(week_part))) {
      choose_part(quarter_part);
    }
  } else {
    const bool is_found = choose([](const Column& column) {
      const std::string key = name_key(column.name);
      return column.kind == Column::Kind::number &&
             (key == "date" || key == "time" || key == "timestamp" || key == "t" || key == "step" ||
              key == "period");
    });
    // A month or a day that comes round again is no time.
    if (!is_found && is_calendar) {
      choose([&rows](const Column& column) {
        if (column.kind != Column::Kind::number || !is_named_like_time(column.name)) {
          return false;
        }
        const Index different = count_different({&column}, rows.count);
        return different == rows.count || different > 53 ||
               (time_part_of(column) < 0 && different > 1);
      });
    }
  }
}

Column joined_time(const RawRows& rows, bool is_calendar, const RowError& refuse) {
  std::vector<const Column*> columns = rows.with(Column::Role::order);
  for (const Column* column : columns) {
    for (Index row = 0; row < rows.count; ++row) {
      if (std::isnan(column->cells.at(row))) {
        throw refuse(row, "this row has no time in column " + in_quotes(column->name),
                     "fill it in, or remove the row");
      }
    }
  }
  Column time = *columns[0];
  if (columns.size() == 1) {
    if (auto days = days_in_numbers(time, rows.count, is_calendar)) {
      time.kind = Column::Kind::date;
      time.cells = Cells::of(std::move(*days));
    }
    return time;
  }
  std::deque<Column> converted;
  for (const Column*& column : columns) {
    if (column->kind == Column::Kind::text) {
      column = &converted.emplace_back(parts_as_numbers(*column, rows.count, refuse));
    }
  }
  const std::vector<Index> parts = parts_of_time(columns);
  LongArray<double> days(rows.count);
  for (Index row = 0; row < rows.count; ++row) {
    const std::optional<double> day = time_of_parts(columns, parts, row);
    if (!day) {
      throw refuse(
          row, "the time of this row is not in the calendar",
          "correct it, or list in dataset.time the year, month, day and hour, in that order");
    }
    days[row] = *day;
  }
  return {.name = "time",
          .kind = Column::Kind::date,
          .role = Column::Role::order,
          .cells = Cells::of(std::move(days))};
}

}  // namespace netkiln
