#pragma once

#include <string>

#include "cli/command.hpp"

namespace netkiln {

/// RUN and `--data`, for the commands that need a run with its data.
struct RunArguments {
  std::string run;
  std::string data;

  void declare(Arguments& arguments, const std::string& help = "A run or a sweep, packed or not.") {
    arguments.positional("RUN", run, help);
    arguments.option("--data", "DIR", data, "Where to look for the run's data, if it has moved.");
  }
};

}  // namespace netkiln
