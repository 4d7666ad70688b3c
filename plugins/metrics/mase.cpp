#include <cmath>

#include "error_metric.hpp"

namespace netkiln {
namespace {

struct MaseMetric : ErrorMetric {
  static void describe(Spec<MaseMetric>& spec) {
    spec.summary(
        "Mean absolute scaled error of a forecast: each error over the mean one that repeating the "
        "last season has made in that series before the split.");
  }

  void setup(const Targets& targets) override {
    if (!targets.is_forecast) {
      throw InputError("it is for a forecast", "use mae, or a dataset of the type series");
    }
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    const Index width = predictions.targets.width;
    tally.resize(1 + width);
    predictions.visit([&](auto outputs, auto targets) {
      for (Index row = 0; row < predictions.rows(); ++row) {
        const double weight = predictions.weight(row);
        tally[0] += weight;
        for (Index i = 0; i < width; ++i) {
          const double error = static_cast<double>(outputs(row, i)) - targets(row, i);
          tally[1 + i] += weight * std::abs(error) / predictions.naive_error(row, i);
        }
      }
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_mase, registry) { registry.add<netkiln::MaseMetric>("mase"); }
