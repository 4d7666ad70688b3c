#include "data/series/window_runs.hpp"

#include <algorithm>
#include <cmath>

namespace netkiln {
namespace {

/// The first origin, and the one after the last.
std::pair<Index, Index> origins_in(Stretch stretch, const ForecastEncoding& forecast, WindowUse use,
                                   bool told_of_gaps, bool takes_any_past) {
  const auto [start, begin, end] = stretch;
  const Index horizon = forecast.horizon;
  const bool pads = forecast.layout.pads;
  if (use == WindowUse::future) {
    return {end, end + (end - start >= (pads ? 1 : forecast.window) ? 1 : 0)};
  }
  if (!pads || (use == WindowUse::training && !told_of_gaps)) {
    return {std::max(begin, start + forecast.window), end - horizon + 1};
  }
  if (use == WindowUse::training) {
    const Index past =
        std::min(std::max(forecast.window / 2, 2 * forecast.season), (end - start) / 3);
    return {std::max(begin, start + std::max<Index>(past, 1)), end};
  }
  // With less before it, a series has no naive error to speak of.
  Index past =
      takes_any_past ? 1 : std::min(std::max<Index>(forecast.season + 3, 4), forecast.window);
  if (use == WindowUse::measured) {
    past = std::max(past, std::min(forecast.window, end - start - horizon));
  }
  const Index first = std::max(begin, start + past);
  constexpr Index most_cut_short = 3;
  const bool is_cut_short =
      told_of_gaps && (end - begin < horizon || takes_any_past) && end - first < horizon;
  return {first, is_cut_short ? std::min(first + most_cut_short, end) : end - horizon + 1};
}

/// Each series then counts the same, however many targets its windows have. In training, a series
/// with very few is not made up for in full, since they would be learned by heart.
void weigh_series(const Cells& values, Index horizon, WindowUse use, std::vector<WindowRun>& runs) {
  std::vector<double> counts;
  for (const WindowRun& run : runs) {
    const Index first = run.first.row;
    Index targets = 0;
    for (Index row = first; row < std::min(run.end, first + run.count - 1 + horizon); ++row) {
      const Index windows =
          std::min(row, first + run.count - 1) - std::max(row - horizon + 1, first) + 1;
      targets += std::isnan(values.at(row)) ? 0 : windows;
    }
    counts.push_back(static_cast<double>(targets));
  }
  std::vector<double> sorted = counts;
  std::ranges::sort(sorted);
  const double usual = std::max(sorted[sorted.size() / 2], 1.0);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const double least = use == WindowUse::training ? usual / 4 : 1;
    runs[i].weight = static_cast<float>(usual / std::max(counts[i], least));
  }
}

}  // namespace

std::vector<WindowRun> window_runs(const RawRows& rows, const std::vector<Stretch>& stretches,
                                   const ForecastEncoding& forecast, WindowUse use,
                                   bool told_of_gaps) {
  const std::vector<Index>& starts = rows.timeline.starts;
  std::vector<WindowRun> runs;
  for (const bool takes_any_past : {false, true}) {
    for (std::size_t series = 0, windows = 0; series < stretches.size(); ++series) {
      const Stretch& stretch = stretches[series];
      auto [first, last] = origins_in(stretch, forecast, use, told_of_gaps, takes_any_past);
      if (use == WindowUse::training && forecast.layout.origins > 0) {
        first = std::max(first, last - forecast.layout.origins);
      }
      if (first < last) {
        runs.push_back(
            {static_cast<Index>(windows),
             last - first,
             {stretch.start, series + 1 < starts.size() ? starts[series + 1] : rows.count, first},
             stretch.end,
             use == WindowUse::held_out ? first : stretch.end});
        windows += last - first;
      }
    }
    if (!runs.empty()) {
      break;
    }
  }
  if (forecast.layout.pads && use != WindowUse::future && runs.size() > 1) {
    weigh_series(rows.find(Column::Role::target)->cells, forecast.horizon, use, runs);
  }
  return runs;
}

}  // namespace netkiln
