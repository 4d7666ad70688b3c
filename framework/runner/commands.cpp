#include "runner/commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive/experiment_file.hpp"
#include "data/computed_encoding.hpp"
#include "support/console.hpp"
#include "support/team.hpp"
#include "support/text.hpp"
#include "support/threads.hpp"

namespace netkiln {

CheckReport check_report(const Experiment& experiment) {
  const auto report = [](const Network& network, const std::string& text) {
    return CheckReport{printable(text), summarize_layers(network), network.parameter_count()};
  };
  if (trains_nothing(experiment)) {
    const Network network = assemble_network(experiment, computed_encoding(experiment));
    return report(network, describe_model(network));
  }
  const Setup setup = set_up_run(experiment, {});
  tell_warnings(setup);
  std::string text;
  for (const std::string& line : setup.data.summary) {
    text += line + '\n';
  }
  return report(setup.network, text + '\n' + describe_setup(setup));
}

Setup set_up_run(const Experiment& experiment, const std::filesystem::path& folder) {
  require_free_folder(folder);
  return set_up(experiment, experiment_data(experiment));
}

void tell_warnings(const Setup& setup) {
  for (const Diagnostic& warning : setup.warnings) {
    print_above_bar(warning.text());
  }
}

RunOptions RunAnnouncer::options_for(std::vector<std::string> command, Team* team) {
  processes_ = team != nullptr ? team->size() : 1;
  return {
      .command = std::move(command), .seconds_before = seconds(), .observer = this, .team = team};
}

void RunAnnouncer::started(const Setup& setup, const std::filesystem::path& /*folder*/,
                           Index step) {
  std::ranges::for_each(setup.data.summary, note);
  tell_warnings(setup);
  warned_ = setup.warnings;
  const int threads = std::min(thread_count(), setup.usable_threads);
  note(fmt::format("training {}: {} steps, {} an epoch, on {}{} thread{}{}", setup.experiment.name,
                   with_commas(setup.total_steps), with_commas(setup.steps_per_epoch),
                   processes_ > 1 ? fmt::format("{} processes of ", processes_) : "", threads,
                   threads == 1 ? "" : "s",
                   step > 0 ? ", resumed after step " + with_commas(step) : ""));
}

void RunAnnouncer::tell_final_warnings(const RunInfo& info, bool repeats) const {
  for (const std::string& warning : info.warnings) {
    if (repeats || std::ranges::count(warned_, warning, &Diagnostic::message) == 0) {
      warn(warning);
    }
  }
}

double RunAnnouncer::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begun_).count();
}

}  // namespace netkiln
