#include <cmath>
#include <netkiln/metric.hpp>

namespace netkiln {
namespace {

/// The tally is the weight of all targets, of those that are covered, and of intervals with a
/// width.
struct CoverageMetric : Metric {
  static void describe(Spec<CoverageMetric>& spec) {
    spec.summary(
        "The fraction of the targets from the lowest to the highest quantile. It should be near "
        "their difference, so do not rank or stop by it.");
  }

  TargetKind needs() const override { return TargetKind::numbers; }
  bool higher_is_better() const override { return true; }
  bool weighs_rows() const override { return true; }

  void setup(const Targets& targets) override {
    if (targets.quantiles.size() < 2) {
      throw InputError("it needs two quantiles",
                       "use the loss quantile with two levels or more, or remove the metric");
    }
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    const Index width = predictions.targets.width;
    tally.resize(3);
    predictions.visit([&](auto /*outputs*/, auto targets) {
      for (Index row = 0; row < predictions.rows(); ++row) {
        const double weight = predictions.weight(row);
        for (Index i = 0; i < width; ++i) {
          const double low = predictions.quantiles(row, i);
          const double high = predictions.quantiles(row, predictions.quantiles.width - width + i);
          tally[0] += weight;
          tally[1] += targets(row, i) >= low && targets(row, i) <= high ? weight : 0;
          tally[2] += high > low ? weight : 0;
        }
      }
    });
  }

  /// A baseline has no intervals.
  double result(const Tally& tally) const override {
    return tally.empty() || tally[2] == 0 ? NAN : tally[1] / tally[0];
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_coverage, registry) { registry.add<netkiln::CoverageMetric>("coverage"); }
