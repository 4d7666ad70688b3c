#pragma once

#include "engine/updater.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// The experiment's optimizer, and one more for each of its `groups`.
class Optimizers {
 public:
  /// Throws InputError for a pattern that matches no tensor that learns.
  explicit Optimizers(const Setup& setup);

  const UpdateRule& rule() const { return rule_; }
  /// What the schedule starts from: the optimizer's rate, or if that is 0 the first group's.
  double leading_rate() const;
  /// Sets each optimizer's rate to its own, scaled as the schedule has scaled the leading one.
  void scale_rates(double scheduled, std::span<double> rates) const;

 private:
  std::vector<std::unique_ptr<Optimizer>> optimizers_;
  UpdateRule rule_;
};

}  // namespace netkiln
