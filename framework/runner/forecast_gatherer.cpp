#include "runner/forecast_gatherer.hpp"

#include <algorithm>
#include <cmath>

#include "archive/records.hpp"
#include "train/row_sample.hpp"

namespace netkiln {

ForecastGatherer::ForecastGatherer(const Network& network, Index head, const Split& split)
    : head_(network.heads[head]),
      number_(head),
      split_(split),
      horizon_(head_.positions()),
      columns_(std::min({head_.needed, head_.target.targets.width, most_target_columns})),
      figures_{head_.name(), "forecast"},
      squares_(horizon_, std::vector<double>(std::min(head_.needed, head_.target.targets.width))),
      counts_(horizon_),
      scaled_(horizon_) {
  choose_stretches();
  for (Index i = 0; i < std::ssize(stretches_) * columns_; ++i) {
    figures_.forecasts.push_back({target_column_name(head_.target, i % columns_)});
  }
}

void ForecastGatherer::choose_stretches() {
  constexpr Index most_series = 4;
  constexpr Index usual_steps = 120;
  constexpr Index least_horizons = 3;
  const Index horizons = std::max(usual_steps / horizon_, least_horizons);
  std::vector<Stretch> series;
  for (Index row = 0; row < split_.rows(); ++row) {
    if (row == 0 || split_.file_row(row) != split_.file_row(row - 1) + 1) {
      series.push_back({row, row});
    }
    series.back().last = row;
  }
  for (const Index chosen :
       sample_positions(std::ssize(series), std::max<Index>(most_series / columns_, 1))) {
    const auto [first, last] = series[chosen];
    stretches_.push_back({std::max(first, last - (horizons - 1) * horizon_), last});
  }
}

void ForecastGatherer::add(const Answers& answers) {
  for (Index row = answers.first_row; row < answers.first_row + answers.rows; ++row) {
    const Predictions window =
        answers.heads[number_].slice((row - answers.first_row) * horizon_, horizon_);
    add_errors(window);
    for (std::size_t i = 0; i < stretches_.size(); ++i) {
      if (row >= stretches_[i].first && row <= stretches_[i].last) {
        add_points(i, row, window);
      }
    }
  }
}

void ForecastGatherer::add_errors(const Predictions& window) {
  window.visit([&](auto outputs, auto targets) {
    for (Index step = 0; step < horizon_; ++step) {
      if (std::isnan(targets(step, 0))) {
        continue;
      }
      counts_[step] += window.weight(step);
      for (Index i = 0; i < std::ssize(squares_[step]); ++i) {
        const double error = static_cast<double>(outputs(step, i)) - targets(step, i);
        squares_[step][i] += window.weight(step) * error * error;
        scaled_[step][0] += window.weight(step) * std::abs(error) / window.naive_error(step, i);
        scaled_[step][1] += window.weight(step);
      }
    }
  });
}

// Windows overlap. Each gives the truth of its first step, and the last that of all its steps.
void ForecastGatherer::add_points(std::size_t stretch, Index row, const Predictions& window) {
  const Index to_come = stretches_[stretch].last - row;
  window.visit([&](auto outputs, auto targets) {
    for (Index column = 0; column < columns_; ++column) {
      ForecastFigure& figure = figures_.forecasts[stretch * columns_ + column];
      for (Index step = 0; step < horizon_; ++step) {
        const auto add_to = [&](std::vector<ForecastFigure::Point>& points, double value) {
          if (std::isfinite(value)) {
            points.emplace_back(split_.file_row(row) + 1 + step,
                                rounded_target(head_.target, value, column));
          }
        };
        if ((step == 0 || to_come == 0) && !std::isnan(targets(step, 0))) {
          add_to(figure.truth, targets(step, column));
        }
        if (to_come % horizon_ == 0) {
          add_to(figure.prediction, outputs(step, column));
          add_interval(window, step, column, figure);
        }
      }
    }
  });
}

void ForecastGatherer::add_interval(const Predictions& window, Index step, Index column,
                                    ForecastFigure& figure) const {
  const Targets& targets = head_.target.targets;
  if (targets.quantiles.size() > 1 && figure.intervals.size() < figure.prediction.size()) {
    const Index highest = window.quantiles.width - targets.width + column;
    figure.intervals.emplace_back(
        rounded_target(head_.target, window.quantiles(step, column), column),
        rounded_target(head_.target, window.quantiles(step, highest), column));
    figure.interval_share = stored_figure(targets.quantiles.back() - targets.quantiles.front());
  }
}

HeadFigures ForecastGatherer::take() {
  figures_.horizon = horizon_;
  for (Index step = 0; step < horizon_; ++step) {
    // As the metric has it: the mean of each column's own.
    double error = 0;
    for (const double squares : squares_[step]) {
      error += std::sqrt(squares / counts_[step]) / static_cast<double>(squares_[step].size());
    }
    if (std::isfinite(error)) {
      figures_.errors_ahead.emplace_back(step + 1, stored_figure(error));
    }
    if (const double mase = scaled_[step][0] / scaled_[step][1];
        head_.target.scale.empty() && std::isfinite(mase)) {
      figures_.scaled_errors_ahead.emplace_back(step + 1, stored_figure(mase));
    }
  }
  return std::move(figures_);
}

}  // namespace netkiln
