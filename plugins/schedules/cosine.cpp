#include "curves.hpp"

namespace netkiln {
namespace {

struct CosineSchedule : WarmedSchedule {
  double min_learning_rate = 0;

  static void describe(Spec<CosineSchedule>& spec) {
    spec.summary(
        "Cosine annealing, updated at each step, from the end of the warm-up to the end of the "
        "run.");
    spec.option("min_learning_rate", &CosineSchedule::min_learning_rate,
                "The rate that it falls to.")
        .at_least(0);
    describe_warmup(spec);
  }

  bool depends_on_length() const override { return true; }

  std::vector<Diagnostic> cautions(const Progress& progress) const override {
    return cautions_with_floor(progress, min_learning_rate);
  }

  double rate(const Progress& progress, const State& /*state*/) const override {
    const Index start = warmup.steps(progress.steps_per_epoch);
    if (progress.step <= start) {
      return progress.learning_rate * ramp(progress);
    }
    return cosine_between(progress.learning_rate, min_learning_rate,
                          static_cast<double>(progress.step - start) /
                              static_cast<double>(progress.total_steps - start));
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(schedules_cosine, registry) { registry.add<netkiln::CosineSchedule>("cosine"); }
