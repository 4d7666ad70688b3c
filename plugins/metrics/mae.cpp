#include <cmath>

#include "error_metric.hpp"

namespace netkiln {
namespace {

struct MaeMetric : ErrorMetric {
  static void describe(Spec<MaeMetric>& spec) {
    spec.summary("Mean absolute error, in the targets' own units.");
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    add_errors(predictions, tally, [](double error) { return std::abs(error); });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_mae, registry) { registry.add<netkiln::MaeMetric>("mae"); }
