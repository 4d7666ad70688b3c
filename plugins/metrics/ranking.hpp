#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <netkiln/metric.hpp>
#include <netkiln/portable.hpp>

namespace netkiln {

/// Rows by their rising keys.
class RankedRows {
 public:
  struct Row {
    double key;
    double weight;
    /// Of this row and all after it.
    double weight_from;
  };

  void add(double key, double weight) { rows_.push_back({key, weight, 0}); }
  /// Once all have been added.
  void sort() {
    std::sort(rows_.begin(), rows_.end(), [](const Row& one, const Row& other) {
      return one.key < other.key || (one.key == other.key && one.weight < other.weight);
    });
    for (Index i = std::ssize(rows_) - 1; i >= 0; --i) {
      rows_[i].weight_from = total_ += rows_[i].weight;
    }
  }

  std::span<const Row> rows() const { return rows_; }
  double weight() const { return total_; }
  double weight_from(double key) const {
    const auto first = std::ranges::lower_bound(rows_, key, {}, &Row::key);
    return first == rows_.end() ? 0 : first->weight_from;
  }
  double weight_above(double key) const {
    const auto first = std::ranges::upper_bound(rows_, key, {}, &Row::key);
    return first == rows_.end() ? 0 : first->weight_from;
  }

 private:
  LongArray<Row> rows_;
  double total_ = 0;
};

/// How the rows of one class, and all the others, rank as that class.
struct ClassRanking {
  RankedRows own;
  RankedRows others;
};

inline Index ranked_classes(const Metric::Tally& tally) {
  return tally.empty() ? 0 : static_cast<Index>(std::abs(tally[0]));
}

/// The tally is the number of classes, then for each row its label and its keys. Logarithms rank
/// as probabilities do, and confident rows do not round to a tie so soon. If the rows have weights,
/// that number is negative, and each row's comes before its label.
inline void add_ranking_keys(const Predictions& predictions, Metric::Tally& tally) {
  const bool has_weights = !predictions.weights.empty();
  if (tally.empty()) {
    tally.push_back(static_cast<double>((has_weights ? -1 : 1) * predictions.outputs.width));
  }
  for (Index row = 0; row < predictions.rows(); ++row) {
    const std::span<const float> scores = predictions.outputs.row(row);
    if (has_weights) {
      tally.push_back(predictions.weight(row));
    }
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
  const Index keys = ranked_classes(tally) == 2 ? 1 : ranked_classes(tally);
  const Index weights = tally[0] < 0 ? 1 : 0;
  const double sign = keys == 1 && label == 0 ? -1 : 1;
  ClassRanking ranking;
  for (Index at = 1 + weights; at < std::ssize(tally); at += 1 + keys + weights) {
    if (const double weight = weights > 0 ? tally[at - 1] : 1; weight > 0) {
      (static_cast<Index>(tally[at]) == label ? ranking.own : ranking.others)
          .add(sign * tally[at + 1 + (keys == 1 ? 0 : label)], weight);
    }
  }
  ranking.own.sort();
  ranking.others.sort();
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
  for (Index each = 0; each < ranked_classes(tally); ++each) {
    if (const double one = figure(ranking_of(tally, each)); !std::isnan(one)) {
      total += one;
      ++counted;
    }
  }
  return counted > 0 ? total / counted : undefined;
}

}  // namespace netkiln
