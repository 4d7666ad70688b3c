#include <limits>

#include "cli/command.hpp"
#include "sweep/worker.hpp"

namespace netkiln {
namespace {

struct TrialCommand : Command {
  std::string folder;
  std::string name;
  std::optional<int> board;
  bool keeps_budget = false;

  void declare(Arguments& arguments) override {
    arguments.positional("DIR", folder, "The sweep's folder.");
    arguments.positional("NAME", name, "One of the trials in its sweep.json.", false);
    arguments.count("--board", board, std::numeric_limits<int>::max(),
                    "For sweep's own use: the descriptor of its list of trials.");
    arguments.flag("--keep-budget", keeps_budget,
                   "For Slurm's tasks: stop when the sweep's --budget is spent.");
    arguments.threads();
  }

  int run() override {
    return board ? train_board_trials({folder}, *board)
                 : train_one_trial({folder}, name, keeps_budget);
  }
};

}  // namespace

NETKILN_COMMAND(trial, TrialCommand)

}  // namespace netkiln
