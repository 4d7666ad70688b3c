#include "init/time_order.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "data/statistics.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A few different years that rise within each group may as well be a property of the rows.
constexpr std::size_t least_times_of_a_series = 8;
constexpr std::size_t most_groups_tried = 16;

struct Direction {
  Index rises = 0;
  Index falls = 0;

  void add(double earlier, double later) {
    rises += static_cast<Index>(later > earlier);
    falls += static_cast<Index>(later < earlier);
  }
  bool is_one_way() const { return std::min(rises, falls) == 0 && rises + falls > 1; }
  /// Rows in no order go either way about as often.
  bool is_mostly_one_way() const {
    return rises + falls >= 12 && 6 * std::min(rises, falls) <= rises + falls;
  }
};

Direction across(const std::vector<double>& times, std::size_t distance) {
  Direction direction;
  for (std::size_t i = distance; i < times.size(); ++i) {
    direction.add(times[i - distance], times[i]);
  }
  return direction;
}

Direction within(const Column& group, const Column& time, Index rows) {
  Direction direction;
  std::unordered_map<double, double> latest;
  std::vector<double> latest_of_text(group.texts.size(), NAN);
  for (Index row = 0; row < rows; ++row) {
    if (const double value = time.cells.at(row);
        !std::isnan(value) && !std::isnan(group.cells.at(row))) {
      const double key = group.cells.at(row);
      double& before = group.kind != Column::Kind::text
                           ? latest.try_emplace(key, value).first->second
                           : latest_of_text[static_cast<Index>(key)];
      direction.add(std::exchange(before, value), value);
      if (6 * std::min(direction.rises, direction.falls) > rows) {
        break;  // The rest cannot make it mostly one way.
      }
    }
  }
  return direction;
}

std::optional<std::string> how_rows_follow(const Column& time, Index rows,
                                           const std::vector<const Column*>& groups) {
  std::vector<double> times;
  times.reserve(rows);
  for (Index row = 0; row < rows; ++row) {
    if (const double value = time.cells.at(row); !std::isnan(value)) {
      times.push_back(value);
    }
  }
  if (across(times, 1).is_one_way()) {
    return "";
  }
  if (time.kind != Column::Kind::date &&
      SortedSample(time.cells, all_rows(rows)).distinct.size() < least_times_of_a_series) {
    return std::nullopt;
  }
  const bool is_near = across(times, 1).is_mostly_one_way() ||
                       across(times, times.size() / 10 + 1).is_mostly_one_way();
  for (const Column* group : groups) {
    const Direction direction = within(*group, time, rows);
    if (is_near ? direction.is_one_way() && 2 * (direction.rises + direction.falls) > rows
                : direction.is_mostly_one_way()) {
      return " within each " + in_quotes(group->name);
    }
  }
  return is_near ? std::optional<std::string>(" nearly") : std::nullopt;
}

/// One column that rises with all the parts of a date, and their names.
Column joined_parts(const RawRows& rows, const std::vector<ColumnProfile>& profiles,
                    std::vector<std::string>& names) {
  const std::vector<const Column*> columns = rows.with(Column::Role::input);
  std::vector<double> times(rows.count);
  for (int part = 0; part < std::ssize(calendar_parts); ++part) {
    const auto found = std::ranges::find(profiles, part, &ColumnProfile::calendar_part);
    if (found != profiles.end()) {
      const Column& column = *columns[found - profiles.begin()];
      names.push_back(column.name);
      for (Index row = 0; row < rows.count; ++row) {
        times[row] = times[row] * calendar_parts[part].second + column.cells.at(row);
      }
    }
  }
  return {.cells = Cells::of(std::move(times))};
}

}  // namespace

std::optional<TimeOrder> find_time_order(const RawRows& rows,
                                         const std::vector<ColumnProfile>& profiles) {
  const std::vector<const Column*> columns = rows.with(Column::Role::input);
  std::vector<const Column*> groups = rows.with(Column::Role::id);
  for (std::size_t i = 0; i < columns.size() && groups.size() < most_groups_tried; ++i) {
    if (profiles[i].repeats() && profiles[i].different > 1 &&
        profiles[i].use != ColumnProfile::Use::feature) {
      groups.push_back(columns[i]);
    }
  }
  const auto first_followed = [&](const auto& is_candidate,
                                  bool may_be_near) -> std::optional<TimeOrder> {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto how =
          is_candidate(i) ? how_rows_follow(*columns[i], rows.count, groups) : std::nullopt;
      if (how && (may_be_near || how != " nearly")) {
        return TimeOrder{{columns[i]->name}, *how};
      }
    }
    return std::nullopt;
  };
  if (auto order = first_followed(
          [&](std::size_t i) { return columns[i]->kind == Column::Kind::date; }, true)) {
    return order;
  }
  std::vector<std::string> names;
  const Column joined = joined_parts(rows, profiles, names);
  if (const auto how =
          names.size() > 1 ? how_rows_follow(joined, rows.count, groups) : std::nullopt) {
    return TimeOrder{names, *how};
  }
  const auto order = first_followed([&](std::size_t i) { return profiles[i].is_time; }, true);
  return order ? order
               : first_followed(
                     [&](std::size_t i) {
                       return profiles[i].may_be_time && columns[i]->kind != Column::Kind::text;
                     },
                     false);
}

}  // namespace netkiln
