#include "data/init/time_order.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "data/statistics.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A few different years that rise within each group may as well be a property of the rows.
constexpr std::size_t least_times_of_a_series = 8;

struct Direction {
  Index rises = 0;
  Index falls = 0;

  void add(double earlier, double later) {
    rises += later > earlier ? 1 : 0;
    falls += later < earlier ? 1 : 0;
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
  for (Index row = 0; row < rows; ++row) {
    if (const double value = time.cells.at(row);
        !std::isnan(value) && !std::isnan(group.cells.at(row))) {
      double& before = latest.try_emplace(group.cells.at(row), value).first->second;
      direction.add(std::exchange(before, value), value);
    }
  }
  return direction;
}

}  // namespace

std::optional<std::string> how_rows_follow(const Column& time, Index rows,
                                           const std::vector<const Column*>& groups) {
  std::vector<double> times;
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

}  // namespace netkiln
