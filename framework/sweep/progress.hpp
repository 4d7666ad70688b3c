#pragma once

#include <netkiln/host.hpp>

#include "sweep/plan.hpp"

namespace netkiln {

/// One bar for all the due tasks of a plan's round, and a line above it as each one ends.
class SweepProgress {
 public:
  explicit SweepProgress(const SweepPlan& plan);

  /// `position` is in those tasks. Once one has ended, later news of it is ignored.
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
