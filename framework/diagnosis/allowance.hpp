#pragma once

#include <algorithm>
#include <cmath>

#include "train/costs.hpp"

namespace netkiln {

/// The work that a diagnosis may still do: a tenth of the run's, unless it was asked for.
class Allowance {
 public:
  static constexpr double share_of_run = 0.1;

  Allowance(const Setup& setup, Index steps)
      : costs(setup),
        left_(setup.experiment.logging.diagnosis == "always"
                  ? INFINITY
                  : std::max(Costs::moment,
                             share_of_run * costs.step * static_cast<double>(steps))) {}

  Costs costs;

  double left() const { return left_; }
  /// Each of these returns false, and takes nothing, if too little is left.
  bool spend(double work) {
    const bool is_enough = work <= left_;
    left_ -= is_enough ? work : 0;
    return is_enough;
  }
  bool spend_on_training(Index steps) {
    return spend(costs.setting_up + costs.step * static_cast<double>(steps));
  }

 private:
  double left_;
};

}  // namespace netkiln
