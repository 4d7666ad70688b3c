#include "class_metric.hpp"

namespace netkiln {
namespace {

struct PrecisionMetric : PerClassMetric {
  static void describe(Spec<PrecisionMetric>& spec) {
    spec.summary(
        "The fraction of a class's predictions that are right: the mean over the classes, or the "
        "positive class's when there are two.");
    describe_positive(spec);
  }

  double of_class(const Counts& counts) const override { return counts.correct / counts.predicted; }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_precision, registry) {
  registry.add<netkiln::PrecisionMetric>("precision");
}
