#pragma once

#include "cli/command.hpp"
#include "sweep/slurm_run.hpp"

namespace netkiln {

inline void declare_slurm_options(Arguments& arguments, SlurmOptions& options) {
  arguments.option("--partition", "NAME", options.partition, "Slurm's partition.");
  arguments.option("--time", "LIMIT", options.time, "Slurm's time for a run, as 2:00:00.");
  arguments.option("--mem", "SIZE", options.memory, "Slurm's memory for a run, as 2G.");
  arguments.options("--sbatch", "OPTION", options.arguments,
                    "Any other option of sbatch, as --sbatch=--cpus-per-task=4.");
}

/// `--slurm` and what goes with it, for the commands that train one run.
struct SlurmArguments {
  bool is_wanted = false;
  std::optional<int> nodes;
  SlurmOptions options;

  void declare(Arguments& arguments) {
    constexpr int most_nodes = 1024;
    arguments.flag("--slurm", is_wanted, "Submit the run to a Slurm cluster, and return.");
    arguments.count("--nodes", nodes, most_nodes, "With --slurm, train the model on N nodes (1).");
    declare_slurm_options(arguments, options);
  }

  /// Empty without `--slurm`. Throws InputError.
  std::optional<SlurmRun> job() const {
    if (!is_wanted && (nodes || !options.for_sbatch().empty())) {
      throw InputError("--nodes, --partition, --time, --mem and --sbatch are for a Slurm job",
                       "add --slurm; or to use several processes here, start netkiln with mpirun");
    }
    return is_wanted ? std::optional(SlurmRun(options, nodes.value_or(1))) : std::nullopt;
  }
};

}  // namespace netkiln
