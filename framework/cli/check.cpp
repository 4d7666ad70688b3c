#include <iostream>

#include "archive/experiment_file.hpp"
#include "cli/command.hpp"
#include "train/summary.hpp"

namespace netkiln {
namespace {

struct CheckCommand : Command {
  std::string file;
  std::vector<std::string> overrides;
  LoadOptions loading;

  void declare(Arguments& arguments) override {
    arguments.positional("FILE", file, "The experiment.");
    arguments.positionals("OVERRIDES", overrides, "Changes to it, each KEY=VALUE.");
    arguments.threads();
    arguments.trust_plugins(loading.trust_plugins);
  }

  int run() override {
    const Experiment experiment = open_experiment_file(file, overrides, loading);
    if (!experiment.dataset) {
      std::cout << describe_model(assemble_network(experiment, {}).model);
      return 0;
    }
    const Setup setup = set_up(experiment, experiment_data(experiment));
    for (const Diagnostic& warning : setup.warnings) {
      std::cerr << warning.text() << '\n';
    }
    for (const std::string& line : setup.data.summary) {
      std::cout << line << '\n';
    }
    std::cout << '\n' << describe_setup(setup);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(check, CheckCommand)

}  // namespace netkiln
