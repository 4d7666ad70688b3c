#pragma once

#include <netkiln/registry.hpp>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

struct Progress {
  /// Finished updates: 0 for the first step.
  Index step = 0;
  Index total_steps = 1;
  Index steps_per_epoch = 1;
  /// The optimizer's own.
  double learning_rate = 0;
};

/// A validation figure to measure at a cadence of its own.
struct Watch {
  /// `loss`, or a metric's name.
  std::string metric;
  Duration every;
};

struct Schedule : Component {
  static constexpr Kind kind = Kind::schedule;

  /// What `observe` remembers. It starts empty, and checkpoints hold it.
  using State = std::vector<double>;

  /// The learning rate of the next step.
  virtual double rate(const Progress& progress, const State& state) const = 0;
  /// Whether `rate` reads `total_steps`. Such a run cannot be lengthened.
  virtual bool depends_on_length() const { return false; }

  virtual std::optional<Watch> watch() const { return std::nullopt; }
  /// Receives each measurement that `watch` asked for.
  virtual void observe(double /*value*/, bool /*higher_is_better*/, State& /*state*/) const {}
  /// What is seldom meant for a run like this one, each with its `option`. `check` warns of it.
  virtual std::vector<Diagnostic> cautions(const Progress& /*progress*/) const { return {}; }
};

}  // namespace netkiln
