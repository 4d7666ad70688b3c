#include "class_metric.hpp"

namespace netkiln {
namespace {

struct AccuracyMetric : HitRateMetric {
  static void describe(Spec<AccuracyMetric>& spec) {
    spec.summary("The fraction of rows whose class, or all of whose labels, are predicted right.");
  }

  void setup(const Targets& targets) override { has_labels = targets.kind == TargetKind::numbers; }

  void add(const Predictions& predictions, Tally& tally) const override {
    count_hits(predictions, tally, [&](Index row) {
      if (has_labels) {
        return std::ranges::equal(predictions.outputs.row(row), predictions.targets.row(row), {},
                                  is_yes, is_yes);
      }
      return predictions.predicted_class(row) == predictions.true_class(row);
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_accuracy, registry) { registry.add<netkiln::AccuracyMetric>("accuracy"); }
