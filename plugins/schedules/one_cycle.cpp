#include "curves.hpp"

namespace netkiln {
namespace {

struct OneCycleSchedule : Schedule {
  double warmup_fraction = 0.3;
  double start_divisor = 25;
  double final_divisor = 1e4;

  static void describe(Spec<OneCycleSchedule>& spec) {
    spec.summary(
        "Rises to the optimizer's learning_rate as its peak, then falls. It is PyTorch's "
        "OneCycleLR with cycle_momentum=False: momentum does not change.");
    spec.option("warmup_fraction", &OneCycleSchedule::warmup_fraction,
                "The fraction of the run in which the rate rises.")
        .at_least(0)
        .below(1);
    spec.option("start_divisor", &OneCycleSchedule::start_divisor,
                "The first rate is the peak divided by this.")
        .at_least(1);
    spec.option("final_divisor", &OneCycleSchedule::final_divisor,
                "The last rate is the first divided by this.")
        .above(0);
  }

  bool depends_on_length() const override { return true; }

  double rate(const Progress& progress, const State& /*state*/) const override {
    const auto step = static_cast<double>(progress.step);
    const auto length = static_cast<double>(progress.total_steps);
    const double peak_step = warmup_fraction * length - 1;
    const double first_rate = progress.learning_rate / start_divisor;
    if (step < peak_step) {
      return cosine_between(first_rate, progress.learning_rate, step / peak_step);
    }
    return cosine_between(progress.learning_rate, first_rate / final_divisor,
                          (step - peak_step) / (length - 1 - peak_step));
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(schedules_one_cycle, registry) {
  registry.add<netkiln::OneCycleSchedule>("one_cycle");
}
