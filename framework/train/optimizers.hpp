#pragma once

#include "engine/updater.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// The experiment's optimizer, and one more with its own rates for each of its `groups`.
class Optimizers {
 public:
  /// Throws InputError for a pattern that matches no tensor that learns.
  explicit Optimizers(const Setup& setup);

  const UpdateRule& rule() const { return rule_; }

 private:
  std::vector<std::unique_ptr<Optimizer>> optimizers_;
  UpdateRule rule_;
};

}  // namespace netkiln
