#include "data/init/init.hpp"

#include <iostream>
#include <netkiln/formats.hpp>

#include "cli/command.hpp"

namespace netkiln {
namespace {

struct InitCommand : Command {
  InitRequest request;

  void declare(Arguments& arguments) override {
    arguments.positional(
        "DATA", request.data,
        "A table, a text, an .npz, .ts or CoNLL file, or a folder of pictures for each class.");
    arguments.positionals(
        "SETTINGS", request.settings,
        "Options of the dataset that are not to be inferred, each dataset.OPTION=VALUE.");
    arguments.options(
        "--target", "COLUMN", request.targets,
        "A table's column to predict: a name, a number from 1, or last. Each one gets a head.");
    arguments.option("--test", "FILE", request.test, "A separate test set.");
    arguments.option("--task", "KIND", request.task,
                     "classes, numbers, language, tags or forecast (as the data looks).");
    arguments.count("--horizon", request.horizon, longest_context, "The steps to forecast (1).");
    arguments.option("--out", "FILE", request.out,
                     "A new file for the experiment (standard output).");
    arguments.options("--plugin", "FILE", request.plugins, "A plugin whose dataset may read DATA.");
    arguments.threads();
  }

  int run() override {
    std::cout << init_experiment(request);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(init, InitCommand)

}  // namespace netkiln
