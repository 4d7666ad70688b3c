#include <algorithm>

#include "curves.hpp"

namespace netkiln {
namespace {

struct StableSchedule : WarmedSchedule {
  double decay_fraction = 0.4;
  double min_learning_rate = 0;

  static void describe(Spec<StableSchedule>& spec) {
    spec.summary(
        "Holds the rate after the warm-up, and lets it fall in a straight line at the end.");
    spec.option("decay_fraction", &StableSchedule::decay_fraction,
                "The fraction of the run in which the rate falls.")
        .above(0)
        .at_most(1);
    spec.option("min_learning_rate", &StableSchedule::min_learning_rate,
                "The rate that it falls to.")
        .at_least(0);
    describe_warmup(spec);
  }

  bool depends_on_length() const override { return true; }

  std::vector<Diagnostic> cautions(const Progress& progress) const override {
    return cautions_with_floor(progress, min_learning_rate);
  }

  double rate(const Progress& progress, const State& /*state*/) const override {
    const double left = static_cast<double>(progress.total_steps - progress.step) /
                        (decay_fraction * static_cast<double>(progress.total_steps));
    const double fall = (progress.learning_rate - min_learning_rate) * std::max(1 - left, 0.0);
    return (progress.learning_rate - fall) * ramp(progress);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(schedules_warmup_stable_decay, registry) {
  registry.add<netkiln::StableSchedule>("warmup_stable_decay");
}
