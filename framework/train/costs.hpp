#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// What a run's parts take, in FLOPs of a matmul. They stand for times wherever a decision must be
/// the same on every machine.
struct Costs {
  /// About a second of one core, which nobody waits for.
  static constexpr double moment = 1e11;

  explicit Costs(const Setup& setup);

  double evaluating_a_row = 0;
  double step = 0;
  /// Of a second model and its plan.
  double setting_up = 0;
};

}  // namespace netkiln
