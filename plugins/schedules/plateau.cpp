#include <algorithm>
#include <netkiln/portable.hpp>

#include "curves.hpp"

namespace netkiln {
namespace {

struct PlateauSchedule : WarmedSchedule {
  std::string metric = "loss";
  Duration every;
  Index patience = 10;
  double factor = 0.1;
  double threshold = 1e-4;
  Index cooldown = 0;
  double min_learning_rate = 0;

  static void describe(Spec<PlateauSchedule>& spec) {
    using T = PlateauSchedule;
    spec.summary(
        "Cuts the rate when a validation metric stops improving, as PyTorch's ReduceLROnPlateau.");
    spec.option("metric", &T::metric, "The value to watch: loss, or one of the metrics.");
    spec.option("every", &T::every, "Time between two checks.");
    spec.option("patience", &T::patience, "Checks without improvement that may pass before a cut.")
        .at_least(0);
    spec.option("factor", &T::factor, "Multiplies the rate at each cut.").above(0).below(1);
    spec.option("threshold", &T::threshold,
                "The least improvement, as a fraction of the best value.")
        .at_least(0);
    spec.option("cooldown", &T::cooldown, "Checks after a cut that do not count.").at_least(0);
    spec.option("min_learning_rate", &T::min_learning_rate, "No cut goes below this rate.")
        .at_least(0);
    describe_warmup(spec);
  }

  std::optional<Watch> watch() const override { return Watch{metric, every}; }

  std::vector<Diagnostic> cautions(const Progress& progress) const override {
    return cautions_with_floor(progress, min_learning_rate);
  }

  double rate(const Progress& progress, const State& state) const override {
    const double cut =
        progress.learning_rate * portable::pow(factor, state.empty() ? 0 : state[cuts]);
    return ramp(progress) * std::max(cut, std::min(min_learning_rate, progress.learning_rate));
  }

  void observe(double value, bool higher_is_better, State& state) const override {
    state.resize(slot_count);
    const double gain = higher_is_better ? value - state[best] : state[best] - value;
    if (std::isfinite(value) &&
        (state[has_best] == 0 || gain > threshold * std::abs(state[best]))) {
      state[has_best] = 1;
      state[best] = value;
      state[stale_checks] = 0;
    } else {
      ++state[stale_checks];
    }
    if (state[cooling] > 0) {
      --state[cooling];
      state[stale_checks] = 0;
    }
    if (state[stale_checks] > static_cast<double>(patience)) {
      ++state[cuts];
      state[cooling] = static_cast<double>(cooldown);
      state[stale_checks] = 0;
    }
  }

 private:
  enum Slot : std::size_t { has_best, best, stale_checks, cooling, cuts, slot_count };
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(schedules_plateau, registry) { registry.add<netkiln::PlateauSchedule>("plateau"); }
