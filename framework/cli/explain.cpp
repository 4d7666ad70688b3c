#include "predict/explain.hpp"

#include <iostream>

#include "cli/command.hpp"
#include "report/chart_file.hpp"
#include "report/importance_chart.hpp"
#include "support/output.hpp"

namespace netkiln {
namespace {

struct ExplainCommand : Command {
  ExplainRequest request;
  std::optional<int> repeats;
  std::optional<int> rows;
  std::string out;
  bool json = false;

  void declare(Arguments& arguments) override {
    constexpr int most_repeats = 1000;
    constexpr int most_rows = 1'000'000'000;
    arguments.positional("RUN", request.run, "A run, or a sweep for its best run, packed or not.");
    arguments.option("--metric", "NAME", request.metric,
                     "The metric whose change is measured (loss).");
    arguments.option("--split", "NAME", request.split, "validation or train (validation).");
    arguments.count("--repeats", repeats, most_repeats, "Shuffles of each column (5).");
    arguments.count("--rows", rows, most_rows, "The most rows to measure (5000).");
    arguments.option("--out", "FILE", out, "An .svg, .png or .pdf to draw the chart in.");
    arguments.flag("--json", json, "Print JSON in place of the table.");
    arguments.option("--data", "DIR", request.data_folder, "Where to look for the run's data.");
    arguments.threads();
    arguments.trust_plugins(request.loading.trust_plugins);
    arguments.rebuilt_plugins(request.loading.replacements);
  }

  int run() override {
    if (!out.empty()) {
      require_ending(out, chart_endings());
    }
    request.repeats = repeats.value_or(request.repeats);
    request.rows = rows.value_or(request.rows);
    const Importance importance = explain(request);
    std::cout << (json ? importance_json(importance) : importance_text(importance));
    if (!out.empty()) {
      save_chart(chart_of_importance(importance), out);
    }
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(explain, ExplainCommand)

}  // namespace netkiln
