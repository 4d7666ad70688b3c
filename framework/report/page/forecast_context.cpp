#include "report/page/forecast_context.hpp"

#include <algorithm>
#include <cmath>

namespace netkiln {

ForecastContext context_of(const ForecastFigure& figure, const RawRows& rows,
                           const ForecastEncoding& encoding) {
  constexpr Index most_past_steps = 120;
  if (figure.truth.empty() || figure.prediction.empty()) {
    return {};
  }
  const Index first = std::min(figure.truth.front().first, figure.prediction.front().first);
  const Index last = figure.prediction.back().first;
  if (first < 0 || last >= rows.count) {
    return {};
  }
  const Index start = *std::prev(std::ranges::upper_bound(rows.timeline.starts, first));
  ForecastContext context{.first_row =
                              std::max(start, first - std::min(encoding.window, most_past_steps))};
  if (const Column* id = rows.find(Column::Role::id)) {
    context.series = id->texts.at(static_cast<Index>(id->cells.at(first)));
  }
  for (const Column* target : rows.with(Column::Role::target)) {
    for (Index row = context.first_row; row < first && target->name == figure.name; ++row) {
      if (!std::isnan(target->cells.at(row))) {
        context.past.emplace_back(row, target->cells.at(row));
      }
    }
  }
  const Column* time = rows.find(Column::Role::order);
  for (Index row = context.first_row; row <= last && time != nullptr; ++row) {
    context.times.push_back(encoding.step.time_text(time->cells.at(row)));
  }
  return context;
}

}  // namespace netkiln
