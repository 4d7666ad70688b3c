#include "class_metric.hpp"

namespace netkiln {
namespace {

struct F1Metric : PerClassMetric {
  static void describe(Spec<F1Metric>& spec) {
    spec.summary(
        "The harmonic mean of a class's precision and recall: the mean over the classes, or the "
        "positive class's when there are two.");
    describe_positive(spec);
  }

  double of_class(const Counts& counts) const override {
    return 2 * counts.correct / (counts.predicted + counts.actual);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_f1, registry) { registry.add<netkiln::F1Metric>("f1"); }
