#include "init/useful_columns.hpp"

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>
#include <numeric>

#include "data/series/forecast_encoding.hpp"

// A network for each column would take too long, so a ridge regression stands in for it: once on
// the first target's own latest values, and once also on the column's.

namespace netkiln {
namespace {

constexpr Index most_windows = 3000;
constexpr Index most_lags = 32;
constexpr Index most_leads = 24;

using Matrix = std::vector<std::vector<double>>;

/// Evenly spaced windows of a split.
struct WindowSample {
  /// The latest steps of `input`, the last first.
  std::vector<std::vector<float>> pasts;
  /// Of the statistical forecast, at some leads. A missing one is 0.
  Matrix errors;
  /// Windows whose errors go together have the same one.
  std::vector<Index> blocks;

  WindowSample(const Split& split, const Encoding& encoding, Index lags) {
    const Index horizon = encoding.forecast->horizon;
    const Index input = encoding.find_input(std::string(series_input::statistical));
    const Shape shape = encoding.inputs[0].shape();
    std::vector<float> past(shape.size());
    std::vector<float> start(encoding.inputs[input].shape().size());
    std::vector<float> target(encoding.targets[0].shape.size());
    for (Index row = 0; row < split.rows(); row += split.rows() / most_windows + 1) {
      split.gather_input(0, {&row, 1}, {past.data(), 1, std::ssize(past)});
      split.gather_input(input, {&row, 1}, {start.data(), 1, std::ssize(start)});
      split.gather_target(0, {&row, 1}, {target.data(), 1, std::ssize(target)});
      std::vector<float>& latest = pasts.emplace_back();
      for (Index step = shape[0] - 1; step >= shape[0] - lags; --step) {
        latest.insert(latest.end(), &past[step * shape[1]], &past[step * shape[1]] + shape[1]);
      }
      std::vector<double>& own = errors.emplace_back();
      for (Index step = 0; step < horizon; step += (horizon - 1) / most_leads + 1) {
        const double error =
            target[step * std::ssize(target) / horizon] - start[step * std::ssize(start) / horizon];
        own.push_back(std::isnan(error) ? 0 : std::clamp(error, -8.0, 8.0));
      }
      blocks.push_back(split.file_row(row) / horizon);
    }
  }
};

/// Some channels of one column, at its latest so many steps.
struct Lags {
  Index first;
  Index width;
  Index steps;
};

Matrix features_of(const WindowSample& sample, const std::vector<Lags>& columns, Index channels) {
  Matrix features;
  for (const std::vector<float>& past : sample.pasts) {
    std::vector<double>& row = features.emplace_back(1, 1.0);
    for (const auto& [first, width, steps] : columns) {
      for (Index at = 0; at < steps * width; ++at) {
        row.push_back(std::clamp(past[at / width * channels + first + at % width], -8.0F, 8.0F));
      }
    }
  }
  return features;
}

/// The weights, with a row for each feature.
Matrix fit_ridge(const Matrix& features, const Matrix& targets) {
  const std::size_t size = features[0].size();
  Matrix system(size, std::vector<double>(size + targets[0].size()));
  for (std::size_t row = 0; row < features.size(); ++row) {
    std::vector<double> both = features[row];
    both.insert(both.end(), targets[row].begin(), targets[row].end());
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < both.size(); ++j) {
        system[i][j] += both[i] * both[j];
      }
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    system[i][i] += static_cast<double>(size);
  }
  for (std::size_t i = 0; i < size; ++i) {
    std::ranges::for_each(system[i], [pivot = system[i][i]](double& value) { value /= pivot; });
    for (std::size_t other = 0; other < size; ++other) {
      const double factor = other != i ? system[other][i] : 0;
      for (std::size_t j = i; j < system[i].size(); ++j) {
        system[other][j] -= factor * system[i][j];
      }
    }
  }
  for (std::vector<double>& row : system) {
    row.erase(row.begin(), row.begin() + static_cast<Index>(size));
  }
  return system;
}

/// The absolute errors in each block of the validation windows.
std::vector<double> block_errors(const WindowSample& training, const WindowSample& validation,
                                 const std::vector<Lags>& columns, Index channels) {
  const Matrix weights = fit_ridge(features_of(training, columns, channels), training.errors);
  const Matrix features = features_of(validation, columns, channels);
  std::vector<double> sums;
  for (std::size_t row = 0; row < features.size(); ++row) {
    if (row == 0 || validation.blocks[row] != validation.blocks[row - 1]) {
      sums.push_back(0);
    }
    for (std::size_t lead = 0; lead < weights[0].size(); ++lead) {
      double error = validation.errors[row][lead];
      for (std::size_t i = 0; i < weights.size(); ++i) {
        error -= features[row][i] * weights[i][lead];
      }
      sums.back() += std::abs(error);
    }
  }
  return sums;
}

/// By two and a half standard errors, and by a share that is worth having.
bool is_clearly_less(const std::vector<double>& errors, const std::vector<double>& others) {
  constexpr std::size_t least_blocks = 5;
  const auto count = static_cast<double>(errors.size());
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    sum += others[i] - errors[i];
    squares += (others[i] - errors[i]) * (others[i] - errors[i]);
  }
  const double all = std::accumulate(others.begin(), others.end(), 0.0);
  const double variance = (squares - sum * sum / count) * count / std::max(count - 1, 1.0);
  return sum > (errors.size() >= least_blocks ? 0.005 : 0.3) * all && sum * sum > 6.25 * variance;
}

}  // namespace

std::vector<std::string> columns_that_help(const PreparedData& data) {
  const Encoding& encoding = data.encoding;
  const ForecastEncoding& forecast = *encoding.forecast;
  const Split* held_out = data.find("validation");
  if (held_out == nullptr) {
    return {};
  }
  const Index lags =
      std::clamp<Index>(data.train().rows() / 16, 1, std::min(most_lags, forecast.window));
  const Index channels = encoding.inputs[0].shape().last();
  std::vector<std::pair<std::string, Lags>> candidates;
  for (Index first = 0; const auto& encoder : encoding.inputs[0].columns) {
    const Index width = encoder->shape().size();
    if (first >= forecast.target_count &&
        std::ranges::count(forecast.layout.known, encoder->column().name) == 0) {
      candidates.push_back(
          {encoder->column().name, {first, width, std::max<Index>(lags / width, 1)}});
    }
    first += width;
  }
  if (candidates.empty()) {
    return {};
  }
  const WindowSample training(data.train(), encoding, lags);
  const WindowSample validation(*held_out, encoding, lags);
  const Lags own{0, 1, lags};
  std::vector<double> without = block_errors(training, validation, {own}, channels);
  // The regression may do worse than the statistical forecast by itself.
  const std::vector<double> plain = block_errors(training, validation, {}, channels);
  if (std::accumulate(plain.begin(), plain.end(), 0.0) <
      std::accumulate(without.begin(), without.end(), 0.0)) {
    without = plain;
  }
  std::vector<std::string> names(candidates.size());
  parallel_for(std::ssize(candidates), [&](Index i) {
    if (is_clearly_less(block_errors(training, validation, {own, candidates[i].second}, channels),
                        without)) {
      names[i] = candidates[i].first;
    }
  });
  std::erase(names, "");
  return names;
}

}  // namespace netkiln
