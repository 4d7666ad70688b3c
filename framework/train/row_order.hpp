#pragma once

#include <netkiln/random.hpp>
#include <numeric>

#include "train/setup.hpp"

namespace netkiln {

/// The rows of each training batch. They are a function of the step, so there is no state to save.
class RowOrder {
 public:
  explicit RowOrder(const Setup& setup) : setup_(setup), order_(setup.data.train().rows()) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  /// Valid until the next call.
  std::span<const Index> at(Index step) {
    const Experiment& experiment = setup_.experiment;
    const Index epoch = step / setup_.steps_per_epoch;
    // The order within a batch changes only the rounding, so one batch of all rows is left alone.
    if (epoch != epoch_ && experiment.training.shuffle && setup_.batch_rows < std::ssize(order_)) {
      std::iota(order_.begin(), order_.end(), 0);
      Random(experiment.seed, "shuffle").fork(epoch).shuffle(order_);
    }
    epoch_ = epoch;
    const Index first = step % setup_.steps_per_epoch * setup_.batch_rows;
    return std::span(order_).subspan(first,
                                     std::min(setup_.batch_rows, std::ssize(order_) - first));
  }

 private:
  const Setup& setup_;
  LongArray<Index> order_;
  Index epoch_ = -1;
};

}  // namespace netkiln
