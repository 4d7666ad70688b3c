#include <iostream>

#include "archive/experiment_file.hpp"
#include "cli/command.hpp"
#include "runner/commands.hpp"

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
    std::cout << check_report(open_experiment_file(file, overrides, loading)).text;
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(check, CheckCommand)

}  // namespace netkiln
