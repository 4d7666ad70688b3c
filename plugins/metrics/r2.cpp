#include <limits>
#include <netkiln/metric.hpp>

namespace netkiln {
namespace {

/// The tally is the weight of the rows, three slots for each target, and, if the rows differ in
/// weight, their count.
struct R2Metric : Metric {
  static void describe(Spec<R2Metric>& spec) {
    spec.summary(
        "The fraction of the target's variance that the model explains. With several targets, the "
        "mean of theirs.");
  }

  TargetKind needs() const override { return TargetKind::numbers; }
  bool higher_is_better() const override { return true; }
  bool weighs_rows() const override { return true; }

  void add(const Predictions& predictions, Tally& tally) const override {
    const Index counted = predictions.weights.empty() ? 0 : 1;
    tally.resize(1 + slot_count * predictions.outputs.width + counted);
    predictions.visit([&](auto outputs, auto targets) {
      for (Index row = 0; row < outputs.rows; ++row) {
        const double weight = predictions.weight(row);
        if (weight == 0) {
          continue;
        }
        tally.back() += static_cast<double>(counted);
        tally[0] += weight;
        const double share = weight / tally[0];
        for (Index column = 0; column < outputs.width; ++column) {
          double* const slots = &tally[1 + slot_count * column];
          const double target = targets(row, column);
          const double error = outputs(row, column) - target;
          // Welford's update keeps its digits when the targets lie far from zero.
          const double deviation = target - slots[mean];
          slots[mean] += deviation * share;
          slots[spread] += weight * deviation * (target - slots[mean]);
          slots[squared_error] += weight * error * error;
        }
      }
    });
  }

  double result(const Tally& tally) const override {
    if (tally.empty() || (tally.size() % slot_count == 1 ? tally[0] : tally.back()) < 2) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    const Index width = std::ssize(tally) / slot_count;
    double total = 0;
    for (Index column = 0; column < width; ++column) {
      const double* const slots = &tally[1 + slot_count * column];
      // As in scikit-learn, a constant target scores 1 if it is hit exactly, and otherwise 0.
      const double if_constant = slots[squared_error] == 0 ? 1 : 0;
      total += slots[spread] > 0 ? 1 - slots[squared_error] / slots[spread] : if_constant;
    }
    return total / static_cast<double>(width);
  }

 private:
  enum Slot : Index { mean, spread, squared_error, slot_count };
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_r2, registry) { registry.add<netkiln::R2Metric>("r2"); }
