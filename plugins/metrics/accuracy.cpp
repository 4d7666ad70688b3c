#include "class_metric.hpp"

namespace netkiln {
namespace {

struct AccuracyMetric : HitRateMetric {
  static void describe(Spec<AccuracyMetric>& spec) {
    spec.summary("The share of rows whose class is predicted right.");
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    count_hits(predictions, tally, [&predictions](Index row) {
      return predictions.predicted_class(row) == predictions.true_class(row);
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_accuracy, registry) { registry.add<netkiln::AccuracyMetric>("accuracy"); }
