#include "formats/series/times.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/series/calendar.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr std::array<std::string_view, 7> time_parts{"year",   "month",  "day",    "hour",
                                                     "minute", "second", "quarter"};
constexpr Index hour_part = 3;
constexpr Index quarter_part = 6;

/// A position in `time_parts`, or -1.
Index time_part_of(const Column& column) {
  const auto* part = std::ranges::find(time_parts, name_key(column.name));
  return part != time_parts.end() && column.kind == Column::Kind::number ? part - time_parts.begin()
                                                                         : -1;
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

std::optional<double> time_of_parts(const std::vector<const Column*>& columns,
                                    const std::vector<Index>& parts, Index row) {
  std::array<double, time_parts.size()> values{0, 1, 1, 0, 0, 0, 1};
  std::optional<double> day;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const double value = columns[i]->cells.at(row);
    if (columns[i]->kind == Column::Kind::date) {
      day = value;
    } else {
      values.at(parts[i]) = value;
    }
  }
  const auto [year, month, day_of_month, hour, minute, second, quarter] = values;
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

void find_time_columns(RawRows& rows) {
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
    return choose([part](const Column& column) { return time_part_of(column) == part; });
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
    if (part == 1) {
      choose_part(quarter_part);
    }
  } else {
    choose([](const Column& column) {
      const std::string key = name_key(column.name);
      return column.kind == Column::Kind::number &&
             (key == "date" || key == "time" || key == "timestamp" || key == "t" || key == "step" ||
              key == "period");
    });
  }
}

Column joined_time(const RawRows& rows, const RowError& refuse) {
  const std::vector<const Column*> columns = rows.with(Column::Role::order);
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
    if (auto days =
            time.kind == Column::Kind::number ? packed_dates(time, rows.count) : std::nullopt) {
      time.kind = Column::Kind::date;
      time.cells = Cells::of(std::move(*days));
    }
    return time;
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
