#include "archive/experiment_file.hpp"
#include "cli/run_display.hpp"

namespace netkiln {
namespace {

struct RunCommand : Command {
  std::string file;
  std::vector<std::string> overrides;
  std::string out;
  bool profile = false;
  LoadOptions loading;
  RunDisplay display;

  void declare(Arguments& arguments) override {
    arguments.positional("FILE", file, "The experiment.");
    arguments.positionals("OVERRIDES", overrides, "Changes to it, each KEY=VALUE.");
    arguments.option("--out", "DIR", out,
                     "A new or empty folder for the run (results/<name>/<id>).");
    display.declare(arguments);
    arguments.flag("--profile", profile, "Show where the time of a step goes.");
    arguments.trust_plugins(loading.trust_plugins);
  }

  int run() override {
    display.begin();
    const Experiment experiment = open_experiment_file(file, overrides, loading);
    require_free_folder(out);
    Setup setup = set_up(experiment, experiment_data(experiment));
    RunOptions options = display.options();
    options.experiment_file = file;
    options.profile = profile;
    return display.conclude(start_run(setup, out, options));
  }
};

}  // namespace

NETKILN_COMMAND(run, RunCommand)

}  // namespace netkiln
