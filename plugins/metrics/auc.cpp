#include <algorithm>
#include <cmath>
#include <netkiln/portable.hpp>
#include <optional>

#include "class_metric.hpp"

namespace netkiln {
namespace {

/// The tally is the number of classes, then for each row its label and its ranking keys.
struct AucMetric : ClassMetric {
  static void describe(Spec<AucMetric>& spec) {
    spec.summary(
        "The exact area under the ROC curve. With more than two classes, the mean over those that "
        "occur of each one's softmax probability against the rest.");
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    if (tally.empty()) {
      tally.push_back(static_cast<double>(predictions.outputs.width));
    }
    for (Index row = 0; row < predictions.rows(); ++row) {
      tally.push_back(predictions.targets[row]);
      append_keys(predictions.outputs.row(row), tally);
    }
  }

  double result(const Tally& tally) const override {
    if (tally.empty() || std::ranges::any_of(tally, [](double key) { return std::isnan(key); })) {
      return undefined;
    }
    const auto classes = static_cast<Index>(tally[0]);
    if (classes == 2) {
      return area(tally, 1, 0, 1).value_or(undefined);
    }
    double total = 0;
    double counted = 0;
    for (Index label = 0; label < classes; ++label) {
      if (const std::optional<double> one = area(tally, classes, label, label)) {
        total += *one;
        ++counted;
      }
    }
    return counted > 0 ? total / counted : undefined;
  }

 private:
  /// Logarithms rank as probabilities do, and confident rows do not round to a tie so soon.
  static void append_keys(std::span<const float> scores, Tally& tally) {
    if (scores.size() == 2) {
      tally.push_back(static_cast<double>(scores[1]) - scores[0]);
      return;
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

  /// The share of pairs in which the row of `label` has the higher key; a tie counts half.
  static std::optional<double> area(const Tally& tally, Index keys, Index key, Index label) {
    std::vector<double> positives;
    std::vector<double> negatives;
    for (Index at = 1; at < std::ssize(tally); at += 1 + keys) {
      (static_cast<Index>(tally[at]) == label ? positives : negatives)
          .push_back(tally[at + 1 + key]);
    }
    if (positives.empty() || negatives.empty()) {
      return std::nullopt;
    }
    std::sort(negatives.begin(), negatives.end());
    double wins = 0;
    for (const double positive : positives) {
      const auto ties = std::equal_range(negatives.begin(), negatives.end(), positive);
      wins += static_cast<double>(ties.first - negatives.begin()) +
              static_cast<double>(ties.second - ties.first) / 2;
    }
    return wins / static_cast<double>(positives.size() * negatives.size());
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_auc, registry) { registry.add<netkiln::AucMetric>("auc"); }
