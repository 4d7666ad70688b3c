#pragma once

#include <optional>

#include "train/meter.hpp"

namespace netkiln {

class Training;

/// Follows the steps of a training, which calls its callbacks in the order of its list.
struct Callback {
  virtual ~Callback() = default;

  /// Returns whether the coming step must measure its gradients.
  virtual bool before_step(const Training& /*training*/) { return false; }
  /// It may have the model measured, and add to what is logged.
  virtual void after_step(Training& /*training*/, std::vector<Record>& /*records*/) {}
  virtual void after_last_step(Training& /*training*/) {}
  virtual bool ends_training() const { return false; }

  /// Puts weights of its own in the model, or takes them out again. They are in it while it is
  /// measured, and once training has ended.
  virtual void swap_weights() {}
  /// Gives the model the weights of its best step, if it has kept any, and returns that step.
  virtual std::optional<Index> restore_best() const { return std::nullopt; }

  /// What a checkpoint holds of it.
  virtual std::vector<NamedTensor> tensors() const { return {}; }
  virtual void save(Counters& /*counters*/) const {}
  virtual void restore(const Counters& /*counters*/) {}
};

}  // namespace netkiln
