#include <algorithm>
#include <netkiln/loss.hpp>
#include <netkiln/metric.hpp>
#include <netkiln/portable.hpp>

namespace netkiln {

Index Predictions::predicted_class(Index row) const {
  if (!decided.empty()) {
    return decided[row];
  }
  // Two passes, because a running arg-max mispredicts a branch at every new best.
  const std::span<const float> scores = outputs.row(row);
  float highest = scores[0];
  for (const float score : scores) {
    highest = std::max(highest, score);
  }
  Index best = 0;
  for (Index column = outputs.width - 1; column >= 0; --column) {
    best = scores[column] >= highest ? column : best;
  }
  return best;
}

void MetricPlacement::describe(Spec<MetricPlacement>& spec) {
  spec.summary("The key that every metric takes.");
  spec.option("name", &MetricPlacement::name,
              "Its name in logs and results. By default its type, which if it is listed twice is "
              "followed by the options in which the two differ.");
}

void Loss::to_probabilities(std::span<float> scores) const {
  const float highest = *std::ranges::max_element(scores);
  double total = 0;
  for (float& score : scores) {
    score = portable::exp(score - highest);
    total += score;
  }
  for (float& score : scores) {
    score = static_cast<float>(score / total);
  }
}

}  // namespace netkiln
