#include <iostream>

#include "cli/command.hpp"
#include "report/comparison.hpp"

namespace netkiln {
namespace {

struct CompareCommand : Command {
  std::vector<std::string> runs;
  std::string metric;
  std::string format = "text";
  bool json = false;

  void declare(Arguments& arguments) override {
    arguments.positionals("RUN", runs, "Runs, packed runs or sweeps.", true);
    arguments.option("--metric", "NAME", metric, "What ranks the settings (validation.loss).");
    arguments.option("--format", "NAME", format, "text, json, csv, markdown or latex.");
    arguments.flag("--json", json, "The same as --format json.");
  }

  int run() override {
    const StudyFormat write = study_format(json ? "json" : format);
    std::cout << write(open_study(runs, metric));
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(compare, CompareCommand)

}  // namespace netkiln
