#include "data/series/series_notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/windows/stretches.hpp"
#include "formats/series/series_clock.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {

std::string describe_steps(const RawRows& rows) {
  const Column* time = rows.find(Column::Role::order);
  if (time == nullptr) {
    return {};
  }
  const SeriesClock clock(rows);
  const bool is_grid = SeriesLayout::of(rows).is_grid;
  const Cells& values = rows.find(Column::Role::target)->cells;
  // Clocks are changed by an hour.
  const auto follows_gap = [&](Index row) {
    return std::abs(clock.step().steps_between(time->cells.at(row - 1), time->cells.at(row)) - 1) >
           0.05;
  };
  Index count = 0;
  Index first = 0;
  for (const Stretch& series : whole_series(rows)) {
    for (Index row = series.begin + 1; row < series.end; ++row) {
      if (is_grid ? std::isnan(values.at(row)) : follows_gap(row)) {
        first = count++ == 0 ? row : first;
      }
    }
  }
  const std::string step = clock.step().text();
  if (is_grid) {
    return count == 0 ? "a step is " + step
                      : fmt::format("a step is {}; {} missing, first {}", step,
                                    counted(count, "step is", "steps are"), clock.text_of(first));
  }
  return count == 0
             ? "the rows are " + step + " apart"
             : fmt::format(
                   "the rows are {} apart, but for {}, first after {}; each counts as one step",
                   step, counted(count, "gap"), clock.text_of(first - 1));
}

std::string describe_short_series(const RawRows& rows, Index least_rows) {
  std::vector<std::string> names;
  for (const Stretch& series : whole_series(rows)) {
    if (series.end - series.begin < least_rows && rows.find(Column::Role::id) != nullptr) {
      names.push_back(series_name(rows, series.begin));
    }
  }
  return names.empty() ? ""
                       : fmt::format("{} with fewer than {}: {}",
                                     counted(std::ssize(names), "series", "series"),
                                     counted(least_rows, "row"), some_of(names));
}

std::vector<std::string> check_known_columns(const RawRows& rows,
                                             const ForecastEncoding& forecast) {
  std::vector<std::string> warnings;
  const std::vector<Stretch> all = whole_series(rows);
  for (const Column* column : rows.with(Column::Role::input)) {
    if (std::ranges::count(forecast.layout.known, column->name) == 0) {
      continue;
    }
    Index filled = 0;
    for (std::size_t series = 0; series < all.size(); ++series) {
      const Index stop = series + 1 < all.size() ? all[series + 1].start : rows.count;
      for (Index row = all[series].end; row < std::min(stop, all[series].end + forecast.horizon);
           ++row) {
        filled += std::isnan(column->cells.at(row)) ? 0 : 1;
      }
    }
    const Index wanted = forecast.horizon * std::ssize(all);
    if (filled == 0) {
      throw file_error(
          rows.source, 0,
          fmt::format("the model knows {} ahead, but no row after the last target has it",
                      in_quotes(column->name)),
          fmt::format("add a row for each of the {} to forecast, with its time and {}, and an "
                      "empty target",
                      counted(forecast.horizon, "step"), some_of(forecast.layout.known)));
    }
    if (filled < wanted) {
      warnings.push_back(fmt::format(
          "column {} is known ahead, but lacks {} of the {} that are forecast; there it counts as "
          "usual",
          in_quotes(column->name), with_commas(wanted - filled), counted(wanted, "step")));
    }
  }
  return warnings;
}

}  // namespace netkiln
