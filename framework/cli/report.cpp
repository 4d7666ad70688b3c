#include "cli/command.hpp"
#include "report/page.hpp"

namespace netkiln {
namespace {

struct ReportCommand : Command {
  std::vector<std::string> runs;
  std::string out;
  std::string metric;
  std::string title;

  void declare(Arguments& arguments) override {
    arguments.positionals("RUN", runs, "Runs, packed runs or sweeps.", true);
    arguments.option("--out", "FILE", out, "The .html file to write.", true);
    arguments.option("--metric", "NAME", metric, "What ranks the settings (validation.loss).");
    arguments.option("--title", "TEXT", title, "The page's heading (the experiment's name).");
  }

  int run() override {
    save_page(open_study(runs, metric), title, out);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(report, ReportCommand)

}  // namespace netkiln
