#include "sweep/trial_trainer.hpp"

#include <chrono>
#include <netkiln/host.hpp>
#include <thread>

#include "archive/origin.hpp"
#include "archive/restore.hpp"
#include "config/load.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "sweep/halving.hpp"
#include "sweep/refit.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {

int interrupt_status() { return caught_interrupt() == 0 ? 0 : 128 + caught_interrupt(); }

TrialTrainer::TrialTrainer(SweepFolder folder)
    : folder_(std::move(folder)), record_(read_sweep(folder_)) {}

int TrialTrainer::train(const std::string& name, std::optional<Index> rung, RunObserver& observer) {
  std::optional<FileLock> lock;
  while (!(lock = FileLock::try_for(folder_.lock(name))) && caught_interrupt() == 0) {
    observer.stepped(0);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  if (!lock) {
    return interrupt_status();
  }
  try {
    std::filesystem::remove(folder_.error(name));
    const RunOptions options{
        .command = record_.command, .experiment_file = record_.source, .observer = &observer};
    return rung ? train_to_rung(name, *rung, options) : train_to_end(name, options);
  } catch (const std::exception& error) {
    write_file(folder_.error(name), error.what());
    note(error.what());
    return 1;
  }
}

int TrialTrainer::train_to_end(const std::string& name, const RunOptions& options) {
  const Member member = open_task(folder_, record_, {name, {}});
  if (member.finished()) {
    return interrupt_status();
  }
  return name == refit_task ? refit_run(folder_, member.path.filename(), options).exit_status
                            : start_or_resume(name, member.path, options).exit_status;
}

// The figures are written only after the run is saved at its rung. So a run that is dropped has the
// same files however often it was killed, and a round that is decided stays so.
int TrialTrainer::train_to_rung(const std::string& name, Index rung, RunOptions options) {
  const auto reopen = [&] { return open_trial(folder_, {.name = name, .rungs = {rung}}); };
  const auto is_judged = [&] { return figure_at_rung(reopen(), rung, record_.metric).has_value(); };
  if (is_judged()) {
    return interrupt_status();
  }
  RungMeter meter({rung}, *options.observer);
  options.observer = &meter;
  options.pause_at = rung;
  int status = 0;
  if (!reopen().finished()) {
    status = start_or_resume(name, folder_.run(name), options).exit_status;
  }
  if (is_judged() || (meter.figures().empty() && caught_interrupt() != 0)) {
    return status;
  }
  if (meter.figures().empty()) {
    // Another command took the run past this rung. A copy shows how it stood there.
    const TemporaryFolder scratch;
    status = start_or_resume(name, scratch.path(), options).exit_status;
  }
  if (!meter.figures().empty() || caught_interrupt() == 0) {
    RungFigures figures = read_rung_figures(folder_, name);
    figures[rung] = meter.figures().empty() ? Entries<double>() : meter.figures().at(rung);
    write_rung_figures(folder_, name, figures);
  }
  return status;
}

RunResult TrialTrainer::start_or_resume(const std::string& name, const std::filesystem::path& run,
                                        RunOptions options) {
  const auto began = std::chrono::steady_clock::now();
  const Experiment experiment = open_experiment(read_experiment(folder_.experiment(name), {}));
  const std::filesystem::path own = folder_.run(name);
  const std::string wanted = trial_fingerprint(inputs_.setting_hash(experiment), experiment.seed);
  const bool is_named_so = wanted == fingerprint_in(name);
  if (!is_named_so &&
      (!is_run_folder(own) || wanted != inputs_.fingerprint_of(Run(own), experiment.registry))) {
    throw InputError(
        "the data, the weights, a plugin or netkiln changed after the sweep was checked",
        "give the sweep's command again");
  }
  PreparedData data = inputs_.data(experiment);
  if (!is_named_so) {
    // Another release began it, and may have fitted its encoding with other roundings.
    const Encoding encoding = run_encoding(Run(own));
    data = prepare_data(experiment,
                        {{}, ancestry_of(experiment), &encoding, false, run_record(Run(own))});
  }
  options.seconds_before =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  if (is_run_folder(run)) {
    return resume_run(run, {.data = &data}, options);
  }
  Setup setup = set_up(experiment, std::move(data));
  return start_run(setup, run, options);
}

}  // namespace netkiln
