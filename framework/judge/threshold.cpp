#include "judge/threshold.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "data/statistics.hpp"
#include "train/decision_checks.hpp"
#include "train/row_sample.hpp"

namespace netkiln {
namespace {

/// A number with few digits in the middle third between two probabilities, or else the higher.
float round_between(float low, float high) {
  const double middle = (static_cast<double>(low) + high) / 2;
  for (int digits = 1; digits <= 9; ++digits) {
    const auto round =
        static_cast<float>(Value::of_text(fmt::format("{:.{}g}", middle, digits)).number());
    if (round > low && std::abs(round - middle) <= (static_cast<double>(high) - low) / 6) {
      return round;
    }
  }
  return high;
}

/// The counts of rows, likeliest first, that are worth predicting as positive. After any other, one
/// more or fewer makes fewer mistakes of one kind and none more of the other.
LongArray<Index> useful_cuts(std::span<const float> falling, const std::vector<bool>& is_positive) {
  LongArray<Index> cuts;
  // No threshold leaves out a probability of 1.
  bool follows_positive = falling[0] < 1;
  for (Index first = 0, end = 0; first < std::ssize(falling); first = end) {
    Index positives = 0;
    for (; end < std::ssize(falling) && falling[end] == falling[first]; ++end) {
      positives += is_positive[end] ? 1 : 0;
    }
    if (follows_positive && positives < end - first) {
      cuts.push_back(first);
    }
    follows_positive = positives > 0 || falling[first] == 1;
  }
  if (follows_positive) {
    cuts.push_back(std::ssize(falling));
  }
  return cuts;
}

}  // namespace

float best_threshold(const Head& head, const Metric& metric, const Predictions& rows) {
  // Each cut measures all rows, so of very many only some are tried, from all over the range.
  constexpr Index most_rows_measured = 400'000'000;
  constexpr Index least_cuts = 200;
  const Index count = rows.rows();
  if (count == 0) {
    return 0.5F;
  }
  const Index positive = head.target.targets.positive;
  LongArray<float> probabilities(count);
  for (Index row = 0; row < count; ++row) {
    std::array shares{rows.outputs(row, 0), rows.outputs(row, 1)};
    head.to_probabilities(shares);
    probabilities[row] = std::isnan(shares[positive]) ? 0 : shares[positive];
  }
  LongArray<Index> order = all_rows(count);
  std::ranges::sort(order, std::greater(), [&](Index row) { return probabilities[row]; });
  std::ranges::sort(probabilities, std::greater());
  std::vector<bool> is_positive(count);
  for (Index i = 0; i < count; ++i) {
    is_positive[i] = rows.true_class(order[i]) == positive;
  }
  const LongArray<Index> cuts = useful_cuts(probabilities, is_positive);
  LongArray<Index> decided(count, 1 - positive);
  Index taken = 0;
  Index best = cuts[0];
  double best_merit = -HUGE_VAL;
  for (const Index position :
       sample_positions(std::ssize(cuts), std::max(most_rows_measured / count, least_cuts))) {
    for (; taken < cuts[position]; ++taken) {
      decided[order[taken]] = positive;
    }
    if (const double merit = merit_of(metric, rows, decided); merit > best_merit) {
      best = taken;
      best_merit = merit;
    }
  }
  return round_between(best < count ? probabilities[best] : 0,
                       best > 0 ? probabilities[best - 1] : 1);
}

}  // namespace netkiln
