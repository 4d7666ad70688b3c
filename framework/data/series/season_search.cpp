#include "data/series/season_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/series/series_layout.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

constexpr Index longest_season = 400;

/// The correlation of values that lie so many steps apart, as a mean over series.
class Autocorrelation {
 public:
  /// NaN is a missing value.
  void add(std::vector<double> values) {
    double sum = 0;
    double count = 0;
    for (const double value : values) {
      sum += std::isnan(value) ? 0 : value;
      count += std::isnan(value) ? 0 : 1;
    }
    std::ranges::for_each(
        values, [&](double& value) { value = std::isnan(value) ? 0 : value - sum / count; });
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    const Index size = std::ssize(values);
    for (Index lag = 1; lag <= std::min(longest_season + 1, size * 2 / 5) && squares > 0; ++lag) {
      const double products =
          std::inner_product(values.begin() + lag, values.end(), values.begin(), 0.0);
      sums_[lag] += products / squares * static_cast<double>(size);
      pairs_[lag] += static_cast<double>(size - lag);
    }
  }

  double at(Index lag) const { return pairs_[lag] > 0 ? sums_[lag] / pairs_[lag] : 0; }
  bool peaks_at(Index lag) const {
    return pairs_[lag + 1] > 0 && at(lag) > at(lag - 1) && at(lag) >= at(lag + 1);
  }
  /// What noise may give at one of many lags.
  double by_chance(Index lag) const { return 4.5 / std::sqrt(std::max(pairs_[lag], 1.0)); }

 private:
  std::array<double, longest_season + 2> sums_{};
  std::array<double, longest_season + 2> pairs_{};
};

/// Of the values without their straight trend, and of their changes from step to step.
struct Likeness {
  Autocorrelation levels;
  Autocorrelation changes;

  Likeness(const Cells& cells, const std::vector<Stretch>& stretches) {
    constexpr Index most_values = 60'000;
    constexpr Index most_of_one = 3000;
    const Index stride =
        std::min(count_rows(stretches), most_of_one * std::ssize(stretches)) / most_values + 1;
    for (Index series = 0; series < std::ssize(stretches); series += stride) {
      const Stretch& own = stretches[series];
      std::vector<double> values;
      for (Index row = std::max(own.begin, own.end - most_of_one); row < own.end; ++row) {
        values.push_back(cells.at(row));
      }
      if (values.size() >= 8) {
        add(std::move(values));
      }
    }
  }

  void add(std::vector<double> values) {
    std::vector<double> steps(values.size() - 1);
    std::transform(values.begin() + 1, values.end(), values.begin(), steps.begin(), std::minus());
    changes.add(std::move(steps));
    std::array<double, 2> sums{};
    std::array<double, 2> counts{};
    for (std::size_t step = 0; step < values.size(); ++step) {
      if (!std::isnan(values[step])) {
        sums.at(2 * step / values.size()) += values[step];
        ++counts.at(2 * step / values.size());
      }
    }
    const double rise = counts[0] * counts[1] > 0 ? sums[1] / counts[1] - sums[0] / counts[0] : 0;
    for (std::size_t step = 0; step < values.size(); ++step) {
      values[step] -= 2 * rise * static_cast<double>(step) / static_cast<double>(values.size());
    }
    levels.add(std::move(values));
  }
};

// A sharp season shows in the changes, and a smooth one under noise in the levels. Its multiples
// show as well as it does, so the first that is nearly the best is taken.
Index find_season(const Cells& values, const std::vector<Stretch>& stretches) {
  const auto [levels, changes] = Likeness(values, stretches);
  std::vector<double> strengths(longest_season + 1);
  double sum_before = levels.at(1);
  for (Index lag = 2; lag <= longest_season; ++lag) {
    if (changes.peaks_at(lag) &&
        changes.at(lag) > std::max(0.08, std::min(changes.by_chance(lag), 0.6))) {
      strengths[lag] = changes.at(lag);
    }
    const double before = sum_before / static_cast<double>(lag - 1);
    if (const double gain = (levels.at(lag) - before) / (1 - before);
        levels.peaks_at(lag) && before < 1 &&
        gain > std::max(0.3, std::min(levels.by_chance(lag), 0.6))) {
      strengths[lag] = std::max(strengths[lag], gain);
    }
    sum_before += levels.at(lag);
  }
  const double best = std::ranges::max(strengths);
  if (best == 0) {
    return 0;
  }
  const Index first =
      std::ranges::find_if(strengths, [best](double own) { return own >= 0.7 * best; }) -
      strengths.begin();
  const Index end = std::min(first + first / 4, longest_season) + 1;
  return std::max_element(strengths.begin() + first, strengths.begin() + end) - strengths.begin();
}

}  // namespace

Index season_of(const RawRows& rows, const std::vector<Stretch>& stretches) {
  const SeriesLayout layout = SeriesLayout::of(rows);
  const TimeStep& step = layout.step;
  const std::vector<std::string>& names = rows.timeline.time_names;
  const bool are_years = step.unit == TimeStep::Unit::numbers
                             ? names.size() == 1 && name_key(names[0]) == "year"
                             : step.length() > 300;
  return step.season() > 0 || !layout.pads || are_years
             ? step.season()
             : find_season(rows.find(Column::Role::target)->cells, stretches);
}

bool follows_the_year(const Cells& values, const std::vector<Stretch>& stretches) {
  const Autocorrelation levels = Likeness(values, stretches).levels;
  const double week = levels.at(7) - (levels.at(4) + levels.at(10)) / 2;
  return week < 0.02 && levels.at(365) > 0 && levels.at(365) - levels.at(182) > 0.2;
}

}  // namespace netkiln
