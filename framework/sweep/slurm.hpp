#pragma once

#include <optional>
#include <string>
#include <vector>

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

/// Submits, as job arrays, each due trial that has no task in the queue. `jobs` limits how many
/// run at once. Throws InputError with Slurm's own message.
void submit_to_slurm(const SweepPlan& plan, const std::vector<std::string>& sbatch_arguments,
                     std::optional<int> jobs);

/// Returns once the queue has no task for any due trial.
void wait_for_slurm(const SweepPlan& plan);

}  // namespace netkiln
