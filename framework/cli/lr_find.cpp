#include <iostream>

#include "archive/experiment_file.hpp"
#include "cli/command.hpp"
#include "report/chart_file.hpp"
#include "report/rate_chart.hpp"
#include "report/terminal_chart.hpp"
#include "support/output.hpp"

namespace netkiln {
namespace {

double rate_argument(const std::string& option, const std::string& text, double usual) {
  try {
    if (const double rate = text.empty() ? usual : Value::of_text(text).number();
        rate >= 1e-30 && rate <= 1e30) {
      return rate;
    }
  } catch (const InputError&) {
    // The message below names the option.
  }
  throw InputError(option + " must be a number from 1e-30 to 1e30, not '" + text + "'",
                   "write it as in 1e-5");
}

struct LrFindCommand : Command {
  std::string file;
  std::vector<std::string> overrides;
  std::string from;
  std::string to;
  std::optional<int> steps;
  std::string out;
  bool json = false;
  LoadOptions loading;

  void declare(Arguments& arguments) override {
    constexpr int most_steps = 100'000;
    arguments.positional("FILE", file, "The experiment.");
    arguments.positionals("OVERRIDES", overrides, "Changes to it, each KEY=VALUE.");
    arguments.option("--from", "RATE", from, "The first learning rate (1e-6).");
    arguments.option("--to", "RATE", to, "The last, unless the loss blows up before (10).");
    arguments.count("--steps", steps, most_steps, "Steps from the first rate to the last (200).");
    arguments.option("--out", "FILE", out, "An .svg, .png or .pdf to write (the terminal).");
    arguments.flag("--json", json, "Print the suggestion and each step's rate and loss as JSON.");
    arguments.threads();
    arguments.trust_plugins(loading.trust_plugins);
  }

  RateSearch search() const {
    constexpr Index least_steps = 20;
    const RateSearch usual;
    const RateSearch asked{rate_argument("--from", from, usual.from),
                           rate_argument("--to", to, usual.to), steps.value_or(usual.steps)};
    if (asked.from >= asked.to) {
      throw InputError("the rate must rise, but --from is not below --to",
                       "the defaults are 1e-6 and 10");
    }
    if (asked.steps < least_steps) {
      throw InputError("--steps is too few to show a curve", "give 20 or more");
    }
    return asked;
  }

  int run() override {
    const RateSearch asked = search();
    if (!out.empty()) {
      require_ending(out, chart_endings());
    }
    const Experiment experiment = open_experiment_file(file, overrides, loading);
    const RateCurve curve = find_learning_rate(experiment, experiment_data(experiment), asked);
    if (!out.empty()) {
      save_chart(chart_of_rates(curve), out);
    } else if (!json) {
      std::cout << terminal_chart(chart_of_rates(curve)) << '\n';
    }
    std::cout << (json ? rates_json(curve)
                       : rates_text(curve, experiment.optimizer.make()->learning_rate));
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(lr_find, LrFindCommand)

}  // namespace netkiln
