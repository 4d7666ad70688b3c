#include "data/series/statistical_forecast.hpp"

#include <algorithm>
#include <cmath>
#include <netkiln/portable.hpp>
#include <netkiln/vectorize.hpp>
#include <numeric>

#include "data/series/adjustment.hpp"

namespace netkiln {
namespace {

/// Exponential smoothing is tried with each of these gains, and with each kind of trend.
constexpr std::array<float, 8> smoothing_gains{0.005F, 0.04F, 0.1F, 0.2F, 0.33F, 0.5F, 0.72F, 1};
enum TrendKind { no_trend, half_drift, whole_drift, damped, trend_kinds };
constexpr Index gain_count = std::ssize(smoothing_gains);
constexpr Index smoother_count = gain_count * trend_kinds;
using Smoothed = std::array<float, smoother_count>;

/// The steps ahead at which the methods are tried on the past: the first, a middle and the last.
using Leads = std::array<Index, 3>;
using LeadErrors = std::array<double, 3>;

double slope_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double products = 0;
  for (std::size_t step = 0; step < values.size(); ++step) {
    products += (static_cast<double>(step) - (count - 1) / 2) * (values[step] - values[0]);
  }
  return count > 2 ? 12 * products / (count * (count * count - 1)) : 0;
}

/// For each step: how much an error there counts. The earliest count least, the missing not at all.
std::vector<double> error_weights(const AdjustedSeries& series) {
  std::vector<double> weights = series.presence;
  for (Index step = 0; step < series.size(); ++step) {
    const double lateness = static_cast<double>(step + 1) / static_cast<double>(series.size());
    weights[step] *= lateness * lateness;
  }
  return weights;
}

/// Runs all the smoothers along a series at once. Half of the series' slope as the drift gives the
/// Theta method, as Hyndman and Billah showed.
class Smoothers {
 public:
  Smoothers(const AdjustedSeries& series, const Leads& leads, std::span<const double> weights)
      : series_(series), origin_(series.plain.back()) {
    const auto [lowest, highest] = std::ranges::minmax(series.plain);
    unit_ = highest > lowest ? highest - lowest : 1;
    const auto slope = static_cast<float>(slope_of(series.plain) / unit_);
    for (Index i = 0; i < smoother_count; ++i) {
      const Index kind = i / gain_count;
      gain_[i] = smoothing_gains[i % gain_count];
      trend_gain_[i] = kind == damped ? gain_[i] * (0.05F + 0.2F * gain_[i]) : 0;
      damping_[i] = kind == damped ? damping : 1;
      trend_[i] = kind == no_trend ? 0 : (kind == half_drift ? slope / 2 : slope);
      level_[i] = value_at(0);
    }
    for (std::size_t lead = 0; lead < leads.size(); ++lead) {
      for (Index i = 0; i < smoother_count; ++i) {
        reach_[lead][i] = i % gain_count > 0 ? reach_[lead][i - 1] : reach(i, leads[lead]);
      }
    }
    vectorized([&] { run(leads, weights); });
  }

  /// Of one kind, the smoother with the least squared errors one step ahead.
  Index best(TrendKind kind) const {
    const float* first = &squares_[kind * gain_count];
    return std::min_element(first, first + gain_count) - squares_.data();
  }

  LeadErrors errors(Index smoother) const {
    return {errors_[0][smoother] * unit_, errors_[1][smoother] * unit_,
            errors_[2][smoother] * unit_};
  }

  void add_forecast(Index smoother, double weight, std::span<double> forecast) const {
    double value = level_[smoother];
    double trend = trend_[smoother];
    for (Index ahead = 0; ahead < std::ssize(forecast); ++ahead) {
      trend *= damping_[smoother];
      value += trend;
      forecast[ahead] += weight * series_.restored(origin_ + value * unit_, series_.size() + ahead);
    }
  }

 private:
  static constexpr float damping = 0.95F;

  float value_at(Index step) const {
    return static_cast<float>((series_.plain[step] - origin_) / unit_);
  }

  /// How many times its trend a smoother adds over so many steps.
  float reach(Index smoother, Index steps) const {
    float sum = 0;
    for (Index step = 0; step < steps; ++step) {
      sum = (sum + 1) * damping_[smoother];
    }
    return sum;
  }

  void run(const Leads& leads, std::span<const double> weights) {
    float seen = 1;
    for (Index step = 1; step < series_.size(); ++step) {
      for (std::size_t lead = 0; lead < leads.size(); ++lead) {
        if (const Index then = step - 1 + leads[lead]; then < series_.size()) {
          const float value = value_at(then);
          const auto weight = static_cast<float>(weights[then] * series_.factor[then]);
          for (Index i = 0; i < smoother_count; ++i) {
            errors_[lead][i] += weight * std::abs(value - level_[i] - reach_[lead][i] * trend_[i]);
          }
        }
      }
      const float value = value_at(step);
      const auto presence = static_cast<float>(series_.presence[step]);
      seen += presence;
      // Until it has seen enough for its gain, a smoother takes the plain mean.
      const float least_gain = 1 / seen;
      for (Index i = 0; i < smoother_count; ++i) {
        const float trend = damping_[i] * trend_[i];
        const float error = presence * (value - level_[i] - trend);
        squares_[i] += error * error;
        level_[i] += trend + (gain_[i] > least_gain ? gain_[i] : least_gain) * error;
        trend_[i] = trend + trend_gain_[i] * error;
      }
    }
  }

  const AdjustedSeries& series_;
  /// The smoothers work in 32 bits, on the distance from this value in these units.
  double origin_;
  double unit_;
  Smoothed gain_;
  Smoothed trend_gain_;
  Smoothed damping_;
  std::array<Smoothed, 3> reach_;
  Smoothed level_;
  Smoothed trend_;
  Smoothed squares_{};
  std::array<Smoothed, 3> errors_{};
};

/// Of repeating the last `period` values, as Smoothers sums them.
LeadErrors repeating_errors(std::span<const double> values, Index period, const Leads& leads,
                            std::span<const double> weights) {
  LeadErrors errors{};
  for (std::size_t lead = 0; lead < leads.size(); ++lead) {
    const Index lag = (leads[lead] + period - 1) / period * period;
    for (Index step = leads[lead]; step < std::ssize(values); ++step) {
      errors[lead] +=
          weights[step] * std::abs(values[step] - values[step - (step >= lag ? lag : leads[lead])]);
    }
  }
  return errors;
}

/// Repeats the last season, and adds the change from one season to the next, which it smooths.
/// Returns the mean of its errors at the leads, as Smoothers sums them.
double forecast_by_growth(const AdjustedSeries& series, Index period, const Leads& leads,
                          std::span<const double> weights, std::span<double> forecast) {
  const std::vector<double>& values = series.plain;
  const Index count = series.size();
  const bool multiplies = series.is_positive();
  const auto grown = [&](Index step, Index ahead, double change, double level) {
    const Index turns = (ahead + period - 1) / period;
    const double value = values[step + ahead - turns * period];
    return value + static_cast<double>(turns) * change * (multiplies ? value / level : 1);
  };
  double errors = 0;
  double change = 0;
  double level = 0;
  double usual = 0;
  for (Index step = period; step < count; ++step) {
    const double gain = 1 / static_cast<double>(std::min<Index>(step - period + 1, 4 * period));
    const double surprise = values[step] - values[step - period] - change;
    usual += gain * (std::abs(surprise) - usual);
    change += gain * std::clamp(surprise, -1.5 * usual, 1.5 * usual);
    level += gain * (values[step - period] - level);
    for (const Index lead : leads) {
      if (const Index then = step + lead; then < count) {
        errors += weights[then] * series.factor[then] *
                  std::abs(values[then] - grown(step, lead, change, level));
      }
    }
  }
  for (Index ahead = 1; ahead <= std::ssize(forecast); ++ahead) {
    forecast[ahead - 1] =
        series.restored(grown(count - 1, ahead, change, level), count - 1 + ahead);
  }
  return errors / 3;
}

/// A weight for each method. The more horizons the past holds, the more the best ones get.
std::vector<double> blend_weights(const std::vector<LeadErrors>& errors, double horizons) {
  LeadErrors least = errors[0];
  for (const LeadErrors& own : errors) {
    std::ranges::transform(least, own, least.begin(),
                           [](auto a, auto b) { return std::min(a, b); });
  }
  const auto sharpness = static_cast<float>(5 * std::sqrt(horizons));
  std::vector<double> weights;
  for (const LeadErrors& own : errors) {
    double ratio = 0;
    for (std::size_t lead = 0; lead < own.size(); ++lead) {
      ratio += own[lead] > least[lead] ? std::min(own[lead] / least[lead], 1e6) / 3 : 1.0 / 3;
    }
    weights.push_back(-sharpness * portable::log(static_cast<float>(ratio)));
  }
  const double best = std::ranges::max(weights);
  for (double& weight : weights) {
    weight = portable::exp(static_cast<float>(std::max(weight - best, -80.0)));
  }
  // The first two repeat the past, and would be outvoted by so many smoothers.
  weights[0] *= 4;
  weights[1] *= 4;
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::ranges::for_each(weights, [sum](double& weight) { weight /= sum; });
  return weights;
}

/// Straight between the leads, and past the last as a random walk would grow.
double spread_at(Index ahead, const Leads& leads, const LeadErrors& errors) {
  if (ahead >= leads[2]) {
    return errors[2] * std::sqrt(static_cast<double>(ahead) / static_cast<double>(leads[2]));
  }
  const std::size_t from = ahead >= leads[1] ? 1 : 0;
  return errors[from] + (errors[from + 1] - errors[from]) *
                            static_cast<double>(ahead - leads[from]) /
                            static_cast<double>(leads[from + 1] - leads[from]);
}

}  // namespace

StatisticalForecast::StatisticalForecast(std::span<const double> past, Index horizon,
                                         std::array<Index, 2> seasons, ConstTensor known)
    : blend(horizon), spread(horizon) {
  AdjustedSeries series(past, horizon, seasons[0]);
  const Index count = series.size();
  const Index period = seasons[0] > 0 && count >= seasons[0] ? seasons[0] : 1;
  const Index farthest = std::clamp<Index>(count / 2, 1, horizon);
  const Leads leads{1, (farthest + 2) / 3, farthest};
  const std::vector<double> weights = error_weights(series);
  std::ranges::fill(by_method, std::vector<double>(horizon));

  const double last =
      *std::find_if_not(past.rbegin(), past.rend(), [](double value) { return std::isnan(value); });
  for (Index ahead = 0; ahead < horizon; ++ahead) {
    by_method[last_value][ahead] = last;
    by_method[last_season][ahead] = series.plain[count - period + ahead % period];
  }
  std::vector<LeadErrors> errors{repeating_errors(series.plain, 1, leads, weights),
                                 repeating_errors(series.plain, period, leads, weights)};

  series.remove_effects(known, seasons[0]);
  const bool has_turns = period > 1 && period < long_season && count >= 3 * period;
  const double growth_errors =
      has_turns ? forecast_by_growth(series, period, leads, weights, by_method[grown_season]) : 0;
  series.remove_season(seasons[0]);
  series.remove_season(seasons[1]);
  const Smoothers smoothers(series, leads, weights);
  smoothers.add_forecast(smoothers.best(half_drift), 1, by_method[theta]);
  smoothers.add_forecast(smoothers.best(damped), 1, by_method[damped_trend]);
  smoothers.add_forecast(0, 1, by_method[long_mean]);
  for (Index i = 0; i < smoother_count; ++i) {
    errors.push_back(smoothers.errors(i));
  }

  const std::vector<double> shares =
      blend_weights(errors, static_cast<double>(count) / static_cast<double>(horizon));
  std::vector<double>& mean = by_method[smoothed];
  for (Index ahead = 0; ahead < horizon; ++ahead) {
    mean[ahead] = shares[0] * last + shares[1] * by_method[last_season][ahead];
  }
  for (Index i = 0; i < smoother_count; ++i) {
    smoothers.add_forecast(i, shares[2 + i], mean);
  }
  double mean_errors = 0;
  LeadErrors usual{};
  for (std::size_t lead = 0; lead < leads.size(); ++lead) {
    for (std::size_t method = 0; method < errors.size(); ++method) {
      usual[lead] += shares[method] * errors[method][lead];
    }
    mean_errors += usual[lead] / 3;
    const double tried = std::accumulate(weights.begin() + leads[lead], weights.end(), 0.0);
    // One value has shown no error yet, which does not make it certain.
    usual[lead] = tried > 0 ? usual[lead] / tried : std::abs(last) / 2;
  }
  if (!has_turns) {
    by_method[grown_season] = mean;
  }
  // The seasons were fitted to the past that the smoothers are tried on, so a method that needs no
  // fitting always keeps a share.
  const double ratio = mean_errors > 0 ? growth_errors / mean_errors : HUGE_VAL;
  for (Index ahead = 0; ahead < horizon; ++ahead) {
    blend[ahead] =
        mean[ahead] + (by_method[grown_season][ahead] - mean[ahead]) / (1 + ratio * ratio);
    spread[ahead] = spread_at(ahead + 1, leads, usual);
  }
}

}  // namespace netkiln
