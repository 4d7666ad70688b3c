#pragma once

#include <optional>

#include "sweep/budget.hpp"
#include "sweep/plan.hpp"

namespace netkiln {

/// How many runs to train at once: as asked or else one a core, but no more than there are, or than
/// fit in the memory. Never 0.
int jobs_that_fit(std::optional<int> asked, int cores, std::size_t runs, double bytes_a_run,
                  double free_bytes);

/// Trains round after round in worker processes, which share the threads that this process may use.
/// Returns 0, or the exit status of an interruption. A spent budget is none.
int train_locally(SweepPlan& plan, std::optional<int> jobs, const Budget& budget);

}  // namespace netkiln
