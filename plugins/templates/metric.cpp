#include <cmath>
#include <netkiln/plugin.hpp>

using netkiln::Index;

struct TypeName : netkiln::Metric {
  float tolerance = 0.1F;

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("The fraction of predictions that are near their target.");
    spec.option("tolerance", &TypeName::tolerance, "How near, in the data's units.").above(0);
  }

  netkiln::TargetKind needs() const override { return netkiln::TargetKind::numbers; }
  bool higher_is_better() const override { return true; }

  // Rows arrive in batches. Keep all that the result needs in the tally, which starts empty.
  void add(const netkiln::Predictions& predictions, Tally& tally) const override {
    tally.resize(2);
    for (Index i = 0; i < predictions.outputs.size(); ++i) {
      tally[0] += std::abs(predictions.outputs[i] - predictions.targets[i]) <= tolerance ? 1 : 0;
      tally[1] += 1;
    }
  }

  double result(const Tally& tally) const override {
    return tally.empty() ? NAN : tally[0] / tally[1];
  }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
