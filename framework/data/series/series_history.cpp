#include "data/series/series_history.hpp"

#include <algorithm>
#include <cmath>

namespace netkiln {
namespace {

/// The statistical methods read at least and at most so many steps, if a series has them.
constexpr Index least_studied = 256;
constexpr Index most_studied = 3000;

struct MeanSize {
  double sum = 0;
  double count = 0;

  void add(double value) {
    if (!std::isnan(value)) {
      sum += std::abs(value);
      ++count;
    }
  }
  double mean() const { return count > 0 ? sum / count : 0; }
};

}  // namespace

double SeriesHistory::repeated(Origin origin, Index row, Index period) const {
  constexpr Index most_turns = 8;
  Index earlier = row - ((row - origin.row) / period + 1) * period;
  for (Index turn = 0; turn < most_turns && earlier >= origin.start; ++turn, earlier -= period) {
    if (!std::isnan(at(earlier))) {
      return at(earlier);
    }
  }
  earlier = origin.row - 1;
  while (earlier > origin.start && std::isnan(at(earlier))) {
    --earlier;
  }
  return at(earlier);
}

double SeriesHistory::naive_error(Index begin, Index end) const {
  MeanSize seasonal;
  MeanSize stepwise;
  MeanSize size;
  values_.visit([&](const auto* values) {
    const Index stride = values_.stride;
    const Index season = forecast_.season;
    double before = NAN;
    for (Index row = begin; row < end; ++row) {
      const double value = values[row * stride];
      size.add(value);
      stepwise.add(value - before);
      before = std::isnan(value) ? before : value;
      if (season > 0 && row - season >= begin) {
        seasonal.add(value - values[(row - season) * stride]);
      }
    }
  });
  // Rounding alone is no error.
  if (seasonal.count >= 3 && seasonal.mean() > 1e-5 * stepwise.mean()) {
    return seasonal.mean();
  }
  if (stepwise.mean() > 1e-12 * size.mean()) {
    return stepwise.mean();
  }
  return size.mean() > 0 ? size.mean() : 1;
}

RowScale SeriesHistory::own_scale(Origin origin) const {
  // The values of a series that repeats itself closely must not become huge.
  constexpr double widest_window = 50;
  const Index first = std::max(origin.start, origin.row - forecast_.window);
  const double last = repeated(origin, origin.row, 1);
  if (std::isnan(last)) {
    return {};
  }
  double sum = 0;
  MeanSize from_last;
  for (Index row = first; row < origin.row; ++row) {
    const double distance = at(row) - last;
    sum += std::isnan(distance) ? 0 : distance;
    from_last.add(distance);
  }
  const Index earliest = std::min(first_studied(origin), origin.row - 2 * forecast_.season);
  return {last + sum / std::max(from_last.count, 1.0),
          std::max(naive_error(std::max(earliest, origin.start), origin.row),
                   from_last.mean() / widest_window)};
}

std::array<Index, 2> SeriesHistory::studied_seasons(Origin origin) const {
  const Index longest = std::min(origin.row - origin.start, most_studied) / 2;
  return {forecast_.season <= most_studied / 2 ? forecast_.season : 0,
          forecast_.long_season <= longest ? forecast_.long_season : 0};
}

Index SeriesHistory::first_studied(Origin origin) const {
  const auto [season, long_season] = studied_seasons(origin);
  const Index steps = std::clamp(std::max({8 * season, 4 * long_season, 4 * forecast_.horizon}),
                                 least_studied, most_studied);
  // A long gap is reached across.
  Index first = std::max(origin.start, origin.row - steps);
  Index found = first;
  while (found < origin.row && std::isnan(at(found))) {
    ++found;
  }
  while (found == origin.row && first > origin.start && origin.row - first < 4 * most_studied) {
    found = std::isnan(at(--first)) ? found : first;
  }
  return found;
}

StatisticalForecast SeriesHistory::forecast(Origin origin, ConstTensor known) const {
  const Index first = first_studied(origin);
  std::vector<double> past(origin.row - first);
  for (Index step = 0; step < std::ssize(past); ++step) {
    past[step] = at(first + step);
  }
  if (past.empty()) {
    const double last = repeated(origin, origin.row, 1);
    return {std::array{std::isnan(last) ? 0 : last}, forecast_.horizon, {}};
  }
  return {past, forecast_.horizon, studied_seasons(origin), known};
}

}  // namespace netkiln
