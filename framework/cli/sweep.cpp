#include "sweep/sweep.hpp"

#include <iostream>

#include "cli/command.hpp"
#include "report/comparison.hpp"
#include "support/console.hpp"
#include "sweep/space.hpp"

namespace netkiln {
namespace {

struct SweepCommand : Command {
  SweepRequest request;
  SweepLaunch launch;
  bool quiet = false;

  void declare(Arguments& arguments) override {
    constexpr int most = most_sweep_runs;
    arguments.positional("FILE", request.file, "The experiment.");
    arguments.positionals("PARAMETERS", request.parameters,
                          "Values to try, each KEY=A,B,C or KEY='{log_uniform: [LOW, HIGH]}'.");
    arguments.count("--seeds", request.seeds, most,
                    "Runs of each setting, each with another seed.");
    arguments.count("--folds", request.folds, most, "Cross-validate each setting on N folds.");
    arguments.count("--trials", request.trials, most, "Draw N settings at random, not a grid.");
    arguments.option("--metric", "NAME", request.metric, "What ranks them (validation.loss).");
    arguments.flag("--halving", request.halving,
                   "Train every setting a little, and let only the better half go on, repeatedly.");
    arguments.flag("--refit", request.refit,
                   "Train the best run again with the validation rows added.");
    arguments.option("--budget", "TIME", launch.budget,
                     "Stop after this long, as 10m or 2h. The same command goes on.");
    arguments.option("--out", "DIR", launch.out, "The sweep's folder (results/<name>/sweep).");
    arguments.count("--jobs", launch.jobs, most, "Runs at once (one a core, within the memory).");
    arguments.threads();
    arguments.flag("--slurm", launch.slurm, "Submit the runs to a Slurm cluster as job arrays.");
    arguments.flag("--wait", launch.wait, "With --slurm, stay until they end.");
    arguments.option("--partition", "NAME", launch.cluster.partition, "Slurm's partition.");
    arguments.option("--time", "LIMIT", launch.cluster.time, "Slurm's time for a run, as 2:00:00.");
    arguments.option("--mem", "SIZE", launch.cluster.memory, "Slurm's memory for a run, as 2G.");
    arguments.options("--sbatch", "OPTION", launch.cluster.arguments,
                      "Any other option of sbatch, as --sbatch=--cpus-per-task=4.");
    arguments.flag("--quiet", quiet, "Show no progress.");
    arguments.trust_plugins(request.loading.trust_plugins);
  }

  int run() override {
    set_quiet(quiet);
    const SweepResult result = run_sweep(request, launch, command_line());
    if (result.study) {
      std::cout << study_text(*result.study);
    }
    return result.exit_status;
  }
};

}  // namespace

NETKILN_COMMAND(sweep, SweepCommand)

}  // namespace netkiln
