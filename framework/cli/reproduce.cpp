#include <iostream>

#include "cli/run_arguments.hpp"
#include "cli/run_display.hpp"
#include "sweep/sharing.hpp"

namespace netkiln {
namespace {

struct ReproduceCommand : Command {
  RunArguments source;
  std::string out;
  LoadOptions loading;
  RunDisplay display;

  void declare(Arguments& arguments) override {
    source.declare(arguments);
    arguments.option("--out", "DIR", out, "Keep what is trained in this new or empty folder.");
    display.declare(arguments);
    arguments.trust_plugins(loading.trust_plugins);
    arguments.rebuilt_plugins(loading.replacements);
  }

  int run() override {
    display.begin();
    const StoredFolder stored = StoredFolder::open(source.run);
    const ReproduceOptions options{out, source.data, loading};
    const auto result = stored.is_sweep() ? reproduce_sweep(stored, options, command_line())
                                          : reproduce_run(Run(stored), options, display.options());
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
