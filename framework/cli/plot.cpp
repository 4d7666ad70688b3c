#include <iostream>

#include "cli/command.hpp"
#include "report/chart_file.hpp"
#include "report/curves.hpp"
#include "report/scaling_chart.hpp"
#include "report/terminal_chart.hpp"

namespace netkiln {
namespace {

struct PlotCommand : Command {
  std::vector<std::string> runs;
  CurveRequest request;
  std::string against;
  std::string out;

  void declare(Arguments& arguments) override {
    constexpr int most_curves = 40;
    arguments.positionals("RUN", runs, "Runs, packed runs or sweeps, finished or not.", true);
    arguments.option("--metric", "NAME", request.metric,
                     "As accuracy, train.loss or gradient_norm (loss).");
    arguments.option("--against", "WHAT", against,
                     "Draw the final metric against a key, 'parameters' or 'flops'.");
    arguments.option("--out", "FILE", out, "An .svg, .png or .pdf to write (the terminal).");
    arguments.option("--title", "TEXT", request.title, "Text above the plot.");
    arguments.flag("--log", request.logarithmic, "A logarithmic scale for the metric.");
    arguments.count("--top", request.top, most_curves,
                    "Draw the N best settings, or N layers (8).");
  }

  int run() override {
    const Study study = open_study(runs);
    const Chart chart =
        against.empty() ? chart_of_study(study, request) : chart_against(study, against, request);
    if (out.empty()) {
      std::cout << terminal_chart(chart);
    } else {
      save_chart(chart, out);
    }
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(plot, PlotCommand)

}  // namespace netkiln
