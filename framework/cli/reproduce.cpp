#include "runner/reproduce.hpp"

#include <iostream>

#include "cli/run_arguments.hpp"
#include "cli/run_display.hpp"

namespace netkiln {
namespace {

struct ReproduceCommand : Command {
  RunArguments source;
  std::string out;
  LoadOptions loading;
  RunDisplay display;

  void declare(Arguments& arguments) override {
    source.declare(arguments);
    arguments.option("--out", "DIR", out, "Keep the second run in this new or empty folder.");
    display.declare(arguments);
    arguments.trust_plugins(loading.trust_plugins);
    arguments.rebuilt_plugins(loading.replacements);
  }

  int run() override {
    display.begin();
    const auto result =
        reproduce_run(Run(source.run), {out, source.data, loading}, display.options());
    display.end();
    if (!result) {
      warn("interrupted, so there is no verdict");
      return 128 + caught_interrupt();
    }
    std::cout << result->text();
    return result->verdict == Verdict::different ? 1 : 0;
  }
};

}  // namespace

NETKILN_COMMAND(reproduce, ReproduceCommand)

}  // namespace netkiln
