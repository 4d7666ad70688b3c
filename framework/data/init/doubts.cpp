#include "data/init/doubts.hpp"

#include <fmt/format.h>

#include <chrono>
#include <map>

#include "data/statistics.hpp"

namespace netkiln {
namespace {

std::string written_value(const Column& column, double value) {
  if (column.kind != Column::Kind::date) {
    return fmt::format("{:.15g}", column.cells.type == Cells::Type::f64
                                      ? value
                                      : std::stod(fmt::format("{}", static_cast<float>(value))));
  }
  const std::chrono::year_month_day day{
      std::chrono::sys_days(std::chrono::days(static_cast<Index>(std::floor(value))))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

}  // namespace

std::optional<std::pair<std::string, Index>> likely_placeholder(const Column& column, Index rows) {
  const std::vector<double> values = SortedSample(column.cells, all_rows(rows)).distinct;
  const std::size_t count = values.size();
  if (count < 6) {
    return std::nullopt;
  }
  for (const bool is_low : {true, false}) {
    const double end = is_low ? values[0] : values[count - 1];
    const double gap = is_low ? values[1] - end : end - values[count - 2];
    Index repeats = 0;
    for (Index row = 0; row < rows; ++row) {
      repeats += column.cells.at(row) == end ? 1 : 0;
    }
    // The gap is wider than all the other values' span. Zero is most often a true amount.
    if (repeats >= 3 && end != 0 && 2 * gap > values[count - 1] - values[0]) {
      return std::pair(written_value(column, end), repeats);
    }
  }
  return std::nullopt;
}

bool decides_target(const Column& column, const Column& target, Index rows) {
  std::map<double, double> first_targets;
  std::map<double, Index> counts;
  Index later = 0;
  Index same = 0;
  for (Index row = 0; row < rows; ++row) {
    const double value = target.cells.at(row);
    if (!std::isnan(value) && !std::isnan(column.cells.at(row))) {
      const auto [entry, is_new] = first_targets.try_emplace(column.cells.at(row), value);
      later += is_new ? 0 : 1;
      same += !is_new && entry->second == value ? 1 : 0;
      ++counts[value];
    }
  }
  double by_chance = 0;
  for (const auto& [value, count] : counts) {
    by_chance += std::pow(static_cast<double>(count) / static_cast<double>(rows), 2);
  }
  return later > 0 &&
         static_cast<double>(later - same) < 0.1 * (1 - by_chance) * static_cast<double>(later);
}

}  // namespace netkiln
