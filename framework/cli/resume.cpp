#include <iostream>

#include "cli/run_arguments.hpp"
#include "cli/run_display.hpp"
#include "cli/slurm_arguments.hpp"
#include "cli/team_arguments.hpp"
#include "distributed/team_run.hpp"
#include "support/console.hpp"

namespace netkiln {
namespace {

struct ResumeCommand : Command {
  RunArguments source;
  ResumeOptions resuming;
  RunDisplay display;
  Joining joining;
  SlurmArguments slurm;

  void declare(Arguments& arguments) override {
    source.declare(arguments, "A run's folder.");
    arguments.positionals("OVERRIDES", resuming.overrides,
                          "training.epochs=N, training.steps=N or logging.checkpoint_every=TIME.");
    display.declare(arguments);
    arguments.trust_plugins(resuming.loading.trust_plugins);
    arguments.rebuilt_plugins(resuming.loading.replacements);
    declare_joining(arguments, joining);
    slurm.declare(arguments);
  }

  int run() override {
    display.begin();
    resuming.data_folder = source.data;
    if (const std::optional<SlurmRun> job = slurm.job()) {
      require_shard_for_each(slurm.nodes.value_or(1), resumed_setup(source.run, resuming));
      std::cout << printable(job->submit(source.run, words_for_job()));
      return 0;
    }
    return lead_or_follow(
        joining,
        [this](Team* team) {
          return display.conclude(resume_run(source.run, resuming, display.options(team)));
        },
        [this] { return resumed_setup(source.run, resuming); });
  }

  /// The job starts in this folder, so relative paths hold there.
  std::vector<std::string> words_for_job() const {
    std::vector<std::string> words = resuming.overrides;
    if (!source.data.empty()) {
      words.push_back("--data=" + source.data);
    }
    if (resuming.loading.trust_plugins) {
      words.emplace_back("--trust-plugins");
    }
    for (const std::string& file : resuming.loading.replacements) {
      words.push_back("--plugin=" + file);
    }
    return words;
  }
};

}  // namespace

NETKILN_COMMAND(resume, ResumeCommand)

}  // namespace netkiln
