#include "sweep/sweep.hpp"

#include <iostream>

#include "cli/slurm_arguments.hpp"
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
    arguments.flag(
        "--halving", request.halving,
        "Use successive halving, which drops the worse half of the settings in each round.");
    arguments.flag("--refit", request.refit,
                   "Train the best run again with the validation rows added.");
    arguments.option("--budget", "TIME", launch.budget,
                     "Stop after this long, as 10m or 2h. Repeat the command to continue.");
    arguments.option("--out", "DIR", launch.out, "The sweep's folder (results/<name>/sweep).");
    arguments.count("--jobs", launch.jobs, most, "Runs at once (one a core, within the memory).");
    arguments.threads();
    arguments.flag("--slurm", launch.slurm, "Submit the runs to a Slurm cluster as job arrays.");
    arguments.flag("--wait", launch.wait, "With --slurm, stay until they end.");
    declare_slurm_options(arguments, launch.cluster);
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
