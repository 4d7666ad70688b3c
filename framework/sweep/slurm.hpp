#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sweep/budget.hpp"
#include "sweep/plan.hpp"

namespace netkiln {

/// Each of these may be empty.
struct SlurmOptions {
  std::string partition;
  std::string time;
  std::string memory;
  /// More arguments for sbatch, which win over netkiln's own.
  std::vector<std::string> arguments;

  /// All of the above as sbatch's arguments. Throws InputError for one that would break the sweep.
  std::vector<std::string> for_sbatch() const;
};

/// Submits, as job arrays, each task still to come that is not in the queue, as far as the
/// cluster's limit on a user's jobs allows. `jobs` limits how many run at once. With `wait`, it
/// submits the rest as room appears, and stays until the queue has none that is needed. Returns
/// whether it stayed. Gives up the plan's lock. Throws InputError with Slurm's own message.
bool train_on_slurm(SweepPlan& plan, const std::vector<std::string>& sbatch_arguments,
                    std::optional<int> jobs, bool wait, const Budget& budget);

}  // namespace netkiln
