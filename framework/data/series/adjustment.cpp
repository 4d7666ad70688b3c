#include "data/series/adjustment.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <netkiln/portable.hpp>
#include <numeric>

namespace netkiln {
namespace {

constexpr double least_factor = 0.02;

/// The centred mean over `period` steps, continued in a straight line where it lacks them.
std::vector<double> moving_mean(std::span<const double> values, Index period) {
  const Index count = std::ssize(values);
  const Index half = period / 2;
  const double ends = period % 2 == 0 ? 0.5 : 0;
  std::vector<double> means(count);
  double sum = std::accumulate(values.begin(), values.begin() + 2 * half, 0.0);
  for (Index step = half; step + half < count; ++step) {
    sum += values[step + half];
    means[step] =
        (sum - ends * (values[step - half] + values[step + half])) / static_cast<double>(period);
    sum -= values[step - half];
  }
  const Index last = count - 1 - half;
  const double slope =
      (means[last] - means[half]) / static_cast<double>(std::max<Index>(last - half, 1));
  for (Index step = 1; step <= half; ++step) {
    means[half - step] = means[half] - slope * static_cast<double>(step);
    means[last + step] = means[last] + slope * static_cast<double>(step);
  }
  return means;
}

/// What a turn of a season counts beside the one after it. Each of a few such decays is tried at
/// foreseeing the turns from those before them, and counts by how well it does.
double turn_decay(std::span<const double> departures, std::span<const double> presence,
                  Index period) {
  constexpr std::array decays{1.0, 0.88, 0.7, 0.45};
  const Index count = std::ssize(departures);
  if (count < 4 * period) {
    return decays[1];
  }
  std::array<double, decays.size()> errors{};
  for (Index slot = 0; slot < period; ++slot) {
    std::array<double, decays.size()> means{};
    std::array<double, decays.size()> seen{};
    for (Index step = slot; step < count; step += period) {
      const double weight = step >= 2 * period ? presence[step] * static_cast<double>(step) : 0;
      for (std::size_t i = 0; i < decays.size(); ++i) {
        const double error = departures[step] - means[i];
        errors[i] += weight * std::abs(error);
        seen[i] = decays[i] * seen[i] + 1;
        means[i] += error / seen[i];
      }
    }
  }
  const double least = std::ranges::min(errors);
  const auto sharpness = static_cast<float>(1.5 * std::sqrt(static_cast<double>(count)));
  double sum = 0;
  double total = 0;
  for (std::size_t i = 0; i < decays.size(); ++i) {
    const auto share = static_cast<float>(errors[i] > 0 ? std::max(least / errors[i], 1e-6) : 1);
    const double weight = portable::exp(std::max(sharpness * portable::log(share), -80.0F));
    sum += weight * decays[i];
    total += weight;
  }
  return sum / total;
}

/// Adds to `pattern` the mean of each of its steps over the turns, shrunk by the share of the
/// means' variance that the differences between turns explain.
void add_shrunk_means(std::span<const double> values, std::span<const double> weights,
                      std::span<double> pattern) {
  struct Sums {
    double weight = 0;
    double squared_weight = 0;
    double value = 0;
  };
  const Index period = std::ssize(pattern);
  std::vector<Sums> slots(period);
  double squares = 0;
  for (Index step = 0, slot = 0; step < std::ssize(values); ++step) {
    const double weight = weights[step];
    slots[slot].weight += weight;
    slots[slot].squared_weight += weight * weight;
    slots[slot].value += weight * values[step];
    squares += weight * values[step] * values[step];
    slot = slot + 1 < period ? slot + 1 : 0;
  }
  double between = 0;
  double by_chance = 0;
  double total_weight = 0;
  for (const Sums& slot : slots) {
    if (slot.weight > 0) {
      between += slot.value * slot.value / slot.weight;
      by_chance += slot.squared_weight / slot.weight;
      total_weight += slot.weight;
    }
  }
  if (between <= 0 || total_weight - by_chance < 0.1 * total_weight) {
    return;
  }
  const double noise = std::max(squares - between, 0.0) / (total_weight - by_chance);
  const double kept = std::max(1 - noise * by_chance / between, 0.0);
  for (Index slot = 0; slot < period; ++slot) {
    pattern[slot] += slots[slot].weight > 0 ? kept * slots[slot].value / slots[slot].weight : 0;
  }
}

/// Lessens the weight of each value that lies far from its step's mean over the turns.
void weigh_down_outliers(std::span<const double> values, Index period, std::span<double> weights) {
  constexpr double far = 2.5;
  const Index count = std::ssize(values);
  std::vector<double> distances(count);
  double sum = 0;
  double total = 0;
  for (Index slot = 0; slot < period; ++slot) {
    double slot_sum = 0;
    double slot_weight = 0;
    for (Index step = slot; step < count; step += period) {
      slot_sum += weights[step] * values[step];
      slot_weight += weights[step];
    }
    const double mean = slot_weight > 0 ? slot_sum / slot_weight : 0;
    for (Index step = slot; step < count; step += period) {
      distances[step] = std::abs(values[step] - mean);
      sum += weights[step] * distances[step];
    }
    total += slot_weight;
  }
  for (Index step = 0; step < count; ++step) {
    if (const double bound = far * sum / total; distances[step] > bound) {
      weights[step] *= bound * bound / (distances[step] * distances[step]);
    }
  }
}

/// The broad shape of a long season can be sure where its single steps are not.
std::vector<double> seasonal_pattern(std::vector<double> departures,
                                     std::span<const double> weights, Index period) {
  std::vector<double> pattern(period);
  if (period >= long_season) {
    const std::vector<double> broad = moving_mean(departures, period / 12 | 1);
    add_shrunk_means(broad, weights, pattern);
    std::ranges::transform(departures, broad, departures.begin(), std::minus());
  }
  add_shrunk_means(departures, weights, pattern);
  const double mean =
      std::accumulate(pattern.begin(), pattern.end(), 0.0) / static_cast<double>(period);
  std::ranges::for_each(pattern, [mean](double& value) { value -= mean; });
  return pattern;
}

/// Regresses the changes of `values` over `lag` steps on those of the known columns, and returns
/// each step's effect. A column's is shrunk unless it is several times its standard error.
std::vector<double> known_effects(std::span<const double> values, std::span<const double> presence,
                                  ConstTensor known, Index lag) {
  constexpr int passes = 3;
  constexpr double doubt = 4;
  const Index count = std::ssize(values) - lag;
  std::vector<double> rest(count);
  double pairs = 0;
  for (Index step = 0; step < count; ++step) {
    rest[step] = (values[step + lag] - values[step]) * presence[step] * presence[step + lag];
    pairs += presence[step] * presence[step + lag];
  }
  std::vector<double> slopes(known.width);
  std::vector<double> changes(count);
  for (int pass = 0; pass < (known.width > 1 ? passes : 1) && pairs > 2; ++pass) {
    for (Index column = 0; column < known.width; ++column) {
      double squares = 0;
      double products = 0;
      double errors = 0;
      for (Index step = 0; step < count; ++step) {
        changes[step] = (known(step + lag, column) - known(step, column)) * presence[step] *
                        presence[step + lag];
        rest[step] += slopes[column] * changes[step];
        squares += changes[step] * changes[step];
        products += changes[step] * rest[step];
        errors += rest[step] * rest[step];
      }
      if (squares == 0 || products == 0) {
        slopes[column] = 0;
        continue;
      }
      const double explained = products * products / squares;
      const double noise = std::max(errors - explained, 0.0) / (pairs - 1);
      slopes[column] = products / squares * std::max(1 - doubt * noise / explained, 0.0);
      for (Index step = 0; step < count; ++step) {
        rest[step] -= slopes[column] * changes[step];
      }
    }
  }
  std::vector<double> effects(known.rows);
  for (Index step = 0; step < known.rows; ++step) {
    effects[step] = std::inner_product(slopes.begin(), slopes.end(), &known(step, 0), 0.0);
  }
  return effects;
}

}  // namespace

AdjustedSeries::AdjustedSeries(std::span<const double> past, Index horizon, Index season)
    : plain(past.begin(), past.end()),
      presence(past.size(), 1),
      factor(past.size() + horizon, 1),
      shift(past.size() + horizon, 0) {
  for (Index step = 1; step < size(); ++step) {
    if (std::isnan(plain[step])) {
      plain[step] = plain[step - (season > 0 && step >= season ? season : 1)];
      presence[step] = 0;
    }
  }
}

bool AdjustedSeries::is_positive() const { return std::ranges::min(plain) > 0; }

void AdjustedSeries::remove(std::span<const double> effects, bool multiplies) {
  for (std::size_t step = 0, at = 0; step < factor.size(); ++step) {
    const double times = multiplies ? std::max(effects[at], least_factor) : 1;
    const double added = multiplies ? 0 : effects[at];
    if (step < plain.size()) {
      plain[step] = (plain[step] - added) / times;
    }
    shift[step] += factor[step] * added;
    factor[step] *= times;
    at = at + 1 < effects.size() ? at + 1 : 0;
  }
}

void AdjustedSeries::remove_season(Index period) {
  if (period < 2 || size() < 2 * period) {
    return;
  }
  const std::vector<double> trend = moving_mean(plain, period);
  std::vector<double> departures(size());
  std::ranges::transform(plain, trend, departures.begin(), std::minus());
  std::vector<double> shares;
  if (is_positive() && std::ranges::min(trend) > 0) {
    shares.resize(size());
    std::ranges::transform(departures, trend, shares.begin(), std::divides());
  }
  const double decay = turn_decay(shares.empty() ? departures : shares, presence, period);
  std::vector<double> weights = presence;
  double weight = 1;
  for (Index end = size(); end > 0; end -= period, weight *= decay) {
    for (Index step = std::max<Index>(end - period, 0); step < end; ++step) {
      // At the ends the trend is a guess.
      weights[step] *= step < period / 2 || step >= size() - period / 2 ? weight / 2 : weight;
    }
  }
  weigh_down_outliers(shares.empty() ? departures : shares, period, weights);
  const auto misfit = [&](std::span<const double> pattern, bool multiplies) {
    double sum = 0;
    for (Index step = 0, slot = 0; step < size(); ++step) {
      const double fit = multiplies ? trend[step] * pattern[slot] : trend[step] + pattern[slot];
      sum += weights[step] * std::abs(plain[step] - fit);
      slot = slot + 1 < period ? slot + 1 : 0;
    }
    return sum;
  };
  const std::vector<double> added = seasonal_pattern(std::move(departures), weights, period);
  if (!shares.empty()) {
    std::vector<double> times = seasonal_pattern(std::move(shares), weights, period);
    std::ranges::for_each(times, [](double& share) { share += 1; });
    if (misfit(times, true) <= 1.02 * misfit(added, false)) {
      remove(times, true);
      return;
    }
  }
  remove(added, false);
}

void AdjustedSeries::remove_effects(ConstTensor known, Index season) {
  const Index lag = season > 1 && size() >= 3 * season ? season : 1;
  if (known.width == 0 || size() <= lag) {
    return;
  }
  const auto misfit = [&](std::span<const double> effects, bool multiplies) {
    double sum = 0;
    for (Index step = lag; step < size(); ++step) {
      const double earlier = plain[step - lag];
      const double fit = multiplies ? earlier / effects[step - lag] * effects[step]
                                    : earlier - effects[step - lag] + effects[step];
      sum += presence[step] * presence[step - lag] * std::abs(plain[step] - fit);
    }
    return sum;
  };
  const std::vector<double> added = known_effects(plain, presence, known, lag);
  if (is_positive()) {
    std::vector<double> logarithms(size());
    std::ranges::transform(plain, logarithms.begin(), [last = plain.back()](double value) {
      return portable::log(static_cast<float>(std::clamp(value / last, 1e-30, 1e30)));
    });
    std::vector<double> times = known_effects(logarithms, presence, known, lag);
    std::ranges::for_each(times, [](double& effect) {
      effect = portable::exp(static_cast<float>(std::clamp(effect, -3.5, 3.5)));
    });
    if (misfit(times, true) < misfit(added, false)) {
      remove(times, true);
      return;
    }
  }
  remove(added, false);
}

}  // namespace netkiln
