#pragma once

#include <string>

#include "sweep/sweep_folder.hpp"

namespace netkiln {

// Both return an exit status. A trial that is finished is left alone, and one that another process
// is training is waited for.

/// Trains or resumes one trial or task, and brings sweep.json up to date. With `keeps_budget` it
/// stops when the budget that the sweep has saved is spent.
int train_one_trial(const SweepFolder& folder, const std::string& name, bool keeps_budget);

/// Takes trials from the board behind an inherited descriptor until none is left.
int train_board_trials(const SweepFolder& folder, int descriptor);

}  // namespace netkiln
