#include "class_metric.hpp"

namespace netkiln {
namespace {

struct RecallMetric : PerClassMetric {
  static void describe(Spec<RecallMetric>& spec) {
    spec.summary(
        "The fraction of a class's rows that are found: the mean over the classes, or the positive "
        "class's when there are two.");
    describe_positive(spec);
  }

  double of_class(const Counts& counts) const override { return counts.correct / counts.actual; }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_recall, registry) { registry.add<netkiln::RecallMetric>("recall"); }
