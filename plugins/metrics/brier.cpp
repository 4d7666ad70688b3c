#include <netkiln/portable.hpp>
#include <numeric>

#include "class_metric.hpp"

namespace netkiln {
namespace {

struct BrierMetric : ClassMetric {
  static void describe(Spec<BrierMetric>& spec) {
    spec.summary(
        "The Brier score: the mean squared error of the softmax probabilities, summed over the "
        "classes. With two classes it is that of one, from 0 to 1.");
  }

  bool higher_is_better() const override { return false; }

  void add(const Predictions& predictions, Tally& tally) const override {
    tally.resize(2);
    std::vector<double> odds(predictions.outputs.width);
    for (Index row = 0; row < predictions.rows(); ++row) {
      const std::span<const float> scores = predictions.outputs.row(row);
      const double highest = *std::ranges::max_element(scores);
      std::ranges::transform(scores, odds.begin(),
                             [highest](float score) { return portable::exp(score - highest); });
      const double sum = std::accumulate(odds.begin(), odds.end(), 0.0);
      for (Index label = odds.size() == 2 ? 1 : 0; label < std::ssize(odds); ++label) {
        const double error = odds[label] / sum - (label == predictions.true_class(row) ? 1 : 0);
        tally[0] += predictions.weight(row) * error * error;
      }
      tally[1] += predictions.weight(row);
    }
  }

  double result(const Tally& tally) const override {
    return tally.empty() ? undefined : tally[0] / tally[1];
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_brier, registry) { registry.add<netkiln::BrierMetric>("brier"); }
