#include "report/page/forecast_context.hpp"

#include <algorithm>
#include <cmath>

#include "formats/series/series_clock.hpp"

namespace netkiln {

ForecastContext context_of(const ForecastFigure& figure, const RawRows& rows,
                           const ForecastEncoding& encoding) {
  constexpr Index most_past_steps = 120;
  if (figure.truth.empty() || figure.prediction.empty()) {
    return {};
  }
  const Index first = std::min(figure.truth.front().first, figure.prediction.front().first);
  const Index last = figure.prediction.back().first;
  if (first < 0 || first >= rows.count || last - first > rows.count + encoding.horizon) {
    return {};
  }
  const std::size_t series = series_of_row(rows, first);
  const Index start = rows.timeline.starts[series];
  ForecastContext context{.first_row =
                              std::max(start, first - std::min(encoding.window, most_past_steps))};
  context.series = series_name(rows, first);
  for (const Column* target : rows.with(Column::Role::target)) {
    for (Index row = context.first_row; row < first && target->name == figure.name; ++row) {
      if (!std::isnan(target->cells.at(row))) {
        context.past.emplace_back(row, target->cells.at(row));
      }
    }
  }
  if (const SeriesClock clock(rows); clock.has_times()) {
    const Index end = std::clamp(end_of_series(rows, series), first + 1, std::max(last, first) + 1);
    for (Index row = context.first_row; row < end; ++row) {
      context.times.push_back(clock.text_of(row));
    }
    std::ranges::move(clock.texts_after(end - 1, last + 1 - end),
                      std::back_inserter(context.times));
  }
  return context;
}

}  // namespace netkiln
