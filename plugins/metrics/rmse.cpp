#include <cmath>

#include "error_metric.hpp"

namespace netkiln {
namespace {

struct RmseMetric : ErrorMetric {
  static void describe(Spec<RmseMetric>& spec) {
    spec.summary(
        "Root mean squared error, in the targets' own units. With several targets, the mean of "
        "theirs.");
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    add_errors(predictions, tally, [](double error) { return error * error; });
  }

  double of_mean(double mean) const override { return std::sqrt(mean); }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_rmse, registry) { registry.add<netkiln::RmseMetric>("rmse"); }
