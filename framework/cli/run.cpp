#include <iostream>

#include "archive/experiment_file.hpp"
#include "cli/run_display.hpp"
#include "cli/slurm_arguments.hpp"
#include "cli/team_arguments.hpp"
#include "distributed/team_run.hpp"
#include "support/console.hpp"

namespace netkiln {
namespace {

struct RunCommand : Command {
  std::string file;
  std::vector<std::string> overrides;
  std::string out;
  bool profile = false;
  LoadOptions loading;
  RunDisplay display;
  Joining joining;
  SlurmArguments slurm;

  void declare(Arguments& arguments) override {
    arguments.positional("FILE", file, "The experiment.");
    arguments.positionals("OVERRIDES", overrides, "Changes to it, each KEY=VALUE.");
    arguments.option("--out", "DIR", out,
                     "A new or empty folder for the run (results/<name>/<id>).");
    display.declare(arguments);
    arguments.flag("--profile", profile, "Show where the time of a step goes.");
    arguments.trust_plugins(loading.trust_plugins);
    declare_joining(arguments, joining);
    slurm.declare(arguments);
  }

  int run() override {
    display.begin();
    if (const std::optional<SlurmRun> job = slurm.job()) {
      return submit(*job);
    }
    return lead_or_follow(
        joining, [this](Team* team) { return train(team); }, [this] { return prepare(""); });
  }

  Setup prepare(const std::string& free_folder) const {
    return set_up_run(open_experiment_file(file, overrides, loading), free_folder);
  }

  int train(Team* team) {
    Setup setup = prepare(out);
    RunOptions options = display.options(team);
    options.experiment_file = file;
    options.profile = profile;
    return display.conclude(start_run(setup, out, options));
  }

  /// The run is made now, so that later edits of the experiment do not reach a job that waits.
  int submit(const SlurmRun& job) const {
    Setup setup = prepare(out);
    require_shard_for_each(slurm.nodes.value_or(1), setup);
    tell_warnings(setup);
    const RunResult begun =
        start_run(setup, out, {.command = command_line(), .experiment_file = file, .pause_at = 0});
    std::cout << printable(job.submit(begun.folder, {}));
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(run, RunCommand)

}  // namespace netkiln
