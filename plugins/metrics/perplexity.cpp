#include <netkiln/vector_math.hpp>

#include "class_metric.hpp"

namespace netkiln {
namespace {

struct PerplexityMetric : ClassMetric {
  static void describe(Spec<PerplexityMetric>& spec) {
    spec.summary("The exponential of the mean cross-entropy.");
  }

  bool higher_is_better() const override { return false; }

  void add(const Predictions& predictions, Tally& tally) const override {
    tally.resize(2);
    for (Index row = 0; row < predictions.rows(); ++row) {
      const std::span<const float> scores = predictions.outputs.row(row);
      const float highest = largest_of(scores);
      const double sum =
          sum_over(std::ssize(scores), [=](Index i) { return vector_exp(scores[i] - highest); });
      const double weight = predictions.weight(row);
      tally[0] += weight * (portable::log(sum) + highest - scores[predictions.true_class(row)]);
      tally[1] += weight;
    }
  }

  double result(const Tally& tally) const override {
    return tally.empty() ? undefined : portable::exp(tally[0] / tally[1]);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_perplexity, registry) {
  registry.add<netkiln::PerplexityMetric>("perplexity");
}
