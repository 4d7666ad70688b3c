#include "class_metric.hpp"

namespace netkiln {
namespace {

struct ExactMatchMetric : SequenceMetric {
  /// The tally: the weights of the sequences that are wrong and of all; that of the last one while
  /// it is right; and its last place.
  enum : std::size_t { wrong, all, open, last_place, entries };

  static void describe(Spec<ExactMatchMetric>& spec) {
    spec.summary(
        "The fraction of answers that the model writes exactly, or of sentences whose tags are all "
        "right.");
  }

  void setup(const Targets& targets) override { has_subwords = targets.has_subwords; }

  void add(const Predictions& predictions, Tally& tally) const override {
    tally.resize(entries);
    for (Index row = 0; row < predictions.rows(); ++row) {
      if (starts_sequence(predictions, row, tally[last_place]) || tally[all] == 0) {
        tally[open] = predictions.weight(row);
        tally[all] += tally[open];
      }
      if (predictions.predicted_class(row) != predictions.true_class(row)) {
        tally[wrong] += std::exchange(tally[open], 0);
      }
    }
  }

  double result(const Tally& tally) const override {
    return tally.empty() ? undefined : (tally[all] - tally[wrong]) / tally[all];
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_exact_match, registry) {
  registry.add<netkiln::ExactMatchMetric>("exact_match");
}
