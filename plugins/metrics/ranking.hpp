#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <netkiln/metric.hpp>
#include <netkiln/portable.hpp>

namespace netkiln {

/// How the rows of one class, and all the others, rank as that class. Each list rises.
struct ClassRanking {
  LongArray<double> own;
  LongArray<double> others;
};

/// The tally is the number of classes, then for each row its label and its keys. Logarithms rank
/// as probabilities do, and confident rows do not round to a tie so soon.
inline void add_ranking_keys(const Predictions& predictions, Metric::Tally& tally) {
  if (tally.empty()) {
    tally.push_back(static_cast<double>(predictions.outputs.width));
  }
  for (Index row = 0; row < predictions.rows(); ++row) {
    const std::span<const float> scores = predictions.outputs.row(row);
    tally.push_back(predictions.targets[row]);
    if (scores.size() == 2) {
      tally.push_back(static_cast<double>(scores[1]) - scores[0]);
      continue;
    }
    const double highest = *std::ranges::max_element(scores);
    double sum = 0;
    for (const float score : scores) {
      sum += portable::exp(score - highest);
    }
    const double log_sum = portable::log(sum);
    for (const float score : scores) {
      tally.push_back(score - highest - log_sum);
    }
  }
}

inline ClassRanking ranking_of(const Metric::Tally& tally, Index label) {
  const Index keys = tally[0] == 2 ? 1 : static_cast<Index>(tally[0]);
  const double sign = keys == 1 && label == 0 ? -1 : 1;
  ClassRanking ranking;
  for (Index at = 1; at < std::ssize(tally); at += 1 + keys) {
    (static_cast<Index>(tally[at]) == label ? ranking.own : ranking.others)
        .push_back(sign * tally[at + 1 + (keys == 1 ? 0 : label)]);
  }
  std::sort(ranking.own.begin(), ranking.own.end());
  std::sort(ranking.others.begin(), ranking.others.end());
  return ranking;
}

/// The figure of one class, or with a `label` of -1 the mean of those that are not NaN.
template <class Figure>
double figure_of_rankings(const Metric::Tally& tally, Index label, Figure figure) {
  constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
  if (tally.empty() || std::ranges::any_of(tally, [](double key) { return std::isnan(key); })) {
    return undefined;
  }
  if (label >= 0) {
    return figure(ranking_of(tally, label));
  }
  double total = 0;
  double counted = 0;
  for (Index each = 0; each < static_cast<Index>(tally[0]); ++each) {
    if (const double one = figure(ranking_of(tally, each)); !std::isnan(one)) {
      total += one;
      ++counted;
    }
  }
  return counted > 0 ? total / counted : undefined;
}

}  // namespace netkiln
