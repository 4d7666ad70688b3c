#pragma once

#include <netkiln/host.hpp>

#include "sweep/plan.hpp"

namespace netkiln {

/// One bar for all of a sweep's due trials, and a line above it as each one ends.
class SweepProgress {
 public:
  explicit SweepProgress(const SweepPlan& plan);

  /// `position` is in the plan's due trials. Once a trial has ended, later news of it is ignored.
  void update(std::size_t position, Index step, bool ended);
  void set_running(Index count);

 private:
  const SweepPlan* plan_;
  ProgressBar bar_;
  std::vector<Index> steps_;
  std::vector<bool> ended_;
  std::size_t ended_count_ = 0;
};

}  // namespace netkiln
