#include "predict/evaluate.hpp"

#include <iostream>

#include "cli/command.hpp"
#include "cli/precision_argument.hpp"

namespace netkiln {
namespace {

struct EvaluateCommand : Command {
  EvaluateRequest request;
  PrecisionArgument precision;

  void declare(Arguments& arguments) override {
    arguments.positional("RUN", request.run, "A run, or a sweep for its best run, packed or not.");
    arguments.positionals("SETTINGS", request.input.settings,
                          "How to read the --input table, each dataset.OPTION=VALUE.");
    arguments.option("--split", "NAME", request.split,
                     "test, validation or train (the first that the run has).");
    arguments.option("--input", "FILE", request.input.path,
                     "New rows with targets: a table, arrays or class folders.");
    arguments.option("--targets", "FILE", request.input.targets,
                     "The targets of an NPY or IDX input.");
    arguments.option("--data", "DIR", request.data_folder, "Where to look for the run's data.");
    arguments.flag("--json", request.as_json,
                   "Print one JSON object with the rows, loss and metrics.");
    arguments.count("--worst", request.worst, 1'000'000,
                    "For a forecast, list the N series that do worst against the baselines.");
    arguments.thresholds(request.thresholds);
    precision.declare(arguments);
    arguments.threads();
    arguments.trust_plugins(request.loading.trust_plugins);
    arguments.rebuilt_plugins(request.loading.replacements);
  }

  int run() override {
    request.loading.precision = precision.value();
    std::cout << evaluate(request);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(evaluate, EvaluateCommand)

}  // namespace netkiln
