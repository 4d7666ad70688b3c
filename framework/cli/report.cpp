#include "cli/command.hpp"
#include "report/page/page.hpp"

namespace netkiln {
namespace {

struct ReportCommand : Command {
  std::vector<std::string> runs;
  std::string out;
  std::string metric;
  std::string title;
  bool has_examples = false;
  ExampleRequest examples;

  void declare(Arguments& arguments) override {
    arguments.positionals("RUN", runs, "Runs, packed runs or sweeps.", true);
    arguments.option("--out", "FILE", out, "The .html file to write.", true);
    arguments.option("--metric", "NAME", metric, "What ranks the settings (validation.loss).");
    arguments.option("--title", "TEXT", title, "The page's heading (the experiment's name).");
    arguments.flag("--examples", has_examples,
                   "Read the data, and put the rows or images that are listed into the page.");
    arguments.option("--data", "DIR", examples.data_folder, "Where --examples looks for the data.");
    arguments.trust_plugins(examples.loading.trust_plugins);
  }

  int run() override {
    if (!has_examples && !examples.data_folder.empty()) {
      throw InputError("--data goes with --examples", "without that, a report reads no data");
    }
    save_page(open_study(runs, metric),
              {title, has_examples ? std::optional(examples) : std::nullopt}, out);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(report, ReportCommand)

}  // namespace netkiln
