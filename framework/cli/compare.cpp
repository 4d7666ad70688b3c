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
  TableChoice choice;

  void declare(Arguments& arguments) override {
    arguments.positionals("RUN", runs, "Runs or sweeps, packed or not.", true);
    arguments.option("--metric", "NAME", metric, "What ranks the settings (validation.loss).");
    arguments.option("--format", "NAME", format, "text, json, csv, markdown or latex.");
    arguments.flag("--json", json, "The same as --format json.");
    arguments.options("--columns", "A,B", choice.columns,
                      "The columns to show: settings, metrics, n, parameters or train_seconds.");
    arguments.options("--label", "NAME=TEXT", choice.labels,
                      "Other words for a column or for a setting's value. May be repeated.");
    arguments.option("--caption", "TEXT", choice.caption, "Words before the table's notes.");
  }

  int run() override {
    const StudyFormat write = study_format(json ? "json" : format);
    std::cout << write(open_study(runs, metric), choice);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(compare, CompareCommand)

}  // namespace netkiln
