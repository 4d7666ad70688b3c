#pragma once

#include <fmt/format.h>

#include <netkiln/portable.hpp>
#include <netkiln/schedule.hpp>
#include <numbers>

namespace netkiln {

/// Half a cosine wave: `from` at position 0, and `to` at 1.
inline double cosine_between(double from, double to, double position) {
  return to + (from - to) * (1 + portable::cos(std::numbers::pi * position)) / 2;
}

/// A schedule that may begin with a linear ramp.
struct WarmedSchedule : Schedule {
  Duration warmup{0, Duration::Unit::steps};

  template <class T>
  static void describe_warmup(Spec<T>& spec) {
    spec.option("warmup", &T::warmup, "The length of a linear warm-up at the start.");
  }

  std::vector<Diagnostic> cautions(const Progress& progress) const override {
    const Index steps = warmup.steps(progress.steps_per_epoch);
    if (steps <= progress.total_steps) {
      return {};
    }
    return {{.message = fmt::format("the warm-up takes {} steps and the run only {}, so the rate "
                                    "never reaches learning_rate",
                                    steps, progress.total_steps),
             .hint = "shorten the warm-up, or train for longer",
             .option = "warmup"}};
  }

  /// The same for a schedule that falls to `least`.
  std::vector<Diagnostic> cautions_with_floor(const Progress& progress, double least) const {
    std::vector<Diagnostic> found = WarmedSchedule::cautions(progress);
    if (least > progress.learning_rate) {
      found.push_back({.message = fmt::format("'min_learning_rate' is above the optimizer's "
                                              "learning_rate of {:g}, so the rate never falls",
                                              progress.learning_rate),
                       .hint = "set it below that",
                       .option = "min_learning_rate"});
    }
    return found;
  }

  /// 1/n at the first of n steps of warm-up, and 1 from the last of them on.
  double ramp(const Progress& progress) const {
    const Index length = warmup.steps(progress.steps_per_epoch);
    return progress.step < length
               ? static_cast<double>(progress.step + 1) / static_cast<double>(length)
               : 1;
  }
};

/// Multiplies the rate by `factor` at equal intervals, counted from the first step.
struct GeometricSchedule : WarmedSchedule {
  Duration every;
  double factor = 1;

  template <class T>
  static void describe_decay(Spec<T>& spec) {
    spec.option("every", &T::every, "Time between two changes of the rate.");
    spec.option("factor", &T::factor, "Multiplies the rate at each change.").above(0);
    describe_warmup(spec);
  }

  double rate(const Progress& progress, const State& /*state*/) const override {
    const Index changes = progress.step / every.steps(progress.steps_per_epoch);
    return progress.learning_rate * ramp(progress) *
           portable::pow(factor, static_cast<double>(changes));
  }
};

}  // namespace netkiln
