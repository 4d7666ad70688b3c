#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// One stretch of one run's training.
struct SweepTask {
  /// What `netkiln trial` takes. With halving it names a place in a round, not a trial, so that a
  /// cluster can be given the tasks before it is known which settings go on.
  std::string name;
  Trial trial;
  Index from = 0;
  /// The rung at which it pauses, unless it goes to the end.
  std::optional<Index> until = {};

  Index steps() const { return until.value_or(trial.steps) - from; }
};

/// Tasks that may run at once. A sweep has a round for each rung of its halving, one that takes its
/// runs to their end, and one for its refit. Each begins when the one before is done.
struct SweepRound {
  /// From 0.
  std::size_t number = 0;
  /// Those that are not done, with those that share data together. None once the sweep is over.
  std::vector<SweepTask> due = {};
};

/// The first round that is not done, by the runs and figures in the folder.
SweepRound current_round(const SweepFolder& folder, const SweepRecord& record);

std::size_t round_count(const SweepRecord& record);

/// The names of all the tasks that a round after the first may have.
std::vector<std::string> task_names(const SweepRecord& record, std::size_t round);

}  // namespace netkiln
