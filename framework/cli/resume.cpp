#include "cli/run_arguments.hpp"
#include "cli/run_display.hpp"

namespace netkiln {
namespace {

struct ResumeCommand : Command {
  RunArguments source;
  ResumeOptions resuming;
  RunDisplay display;

  void declare(Arguments& arguments) override {
    source.declare(arguments, "A run's folder.");
    arguments.positionals("OVERRIDES", resuming.overrides,
                          "training.epochs=N, training.steps=N or logging.checkpoint_every=TIME.");
    display.declare(arguments);
    arguments.trust_plugins(resuming.loading.trust_plugins);
    arguments.rebuilt_plugins(resuming.loading.replacements);
  }

  int run() override {
    display.begin();
    resuming.data_folder = source.data;
    return display.conclude(resume_run(source.run, resuming, display.options()));
  }
};

}  // namespace

NETKILN_COMMAND(resume, ResumeCommand)

}  // namespace netkiln
