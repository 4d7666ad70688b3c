#include "sweep/worker.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <netkiln/host.hpp>
#include <thread>

#include "archive/origin.hpp"
#include "archive/restore.hpp"
#include "config/load.hpp"
#include "runner/train_run.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"
#include "sweep/board.hpp"
#include "sweep/inputs.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

int interrupt_status() { return caught_interrupt() == 0 ? 0 : 128 + caught_interrupt(); }

/// Trains trials one after another, and keeps their data between them.
class TrialTrainer {
 public:
  explicit TrialTrainer(SweepFolder folder)
      : folder_(std::move(folder)), record_(read_sweep(folder_)) {}

  const SweepRecord& record() const { return record_; }

  /// Returns the exit status. A failure is also written down, for the table.
  int train(const std::string& name, RunObserver& observer) {
    std::optional<FileLock> lock;
    while (!(lock = FileLock::try_for(folder_.lock(name))) && caught_interrupt() == 0) {
      observer.stepped(0);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    if (!lock || open_trial(folder_, {name, {}}).finished()) {
      return interrupt_status();
    }
    try {
      fs::remove(folder_.error(name));
      return start_or_resume(name, {.command = record_.command,
                                    .experiment_file = record_.source,
                                    .observer = &observer})
          .exit_status;
    } catch (const std::exception& error) {
      write_file(folder_.error(name), error.what());
      note(error.what());
      return 1;
    }
  }

 private:
  RunResult start_or_resume(const std::string& name, RunOptions options) {
    const auto began = std::chrono::steady_clock::now();
    const Experiment experiment = open_experiment(read_experiment(folder_.experiment(name), {}));
    const fs::path run = folder_.run(name);
    const std::string wanted = trial_fingerprint(inputs_.setting_hash(experiment), experiment.seed);
    const bool is_named_so = wanted == fingerprint_in(name);
    if (!is_named_so &&
        (!is_run_folder(run) || wanted != inputs_.fingerprint_of(Run(run), experiment.registry))) {
      throw InputError(
          "the data, the weights, a plugin or netkiln changed after the sweep was checked",
          "give the sweep's command again");
    }
    options.seconds_before =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    if (!is_named_so) {
      // Another release began it, and may have fitted its encoding with other roundings.
      const Encoding encoding = run_encoding(Run(run));
      const PreparedData data =
          prepare_data(experiment, {{}, ancestry_of(experiment.model.weights.text), &encoding});
      return resume_run(run, {.data = &data}, options);
    }
    if (is_run_folder(run)) {
      return resume_run(run, {.data = &inputs_.data(experiment)}, options);
    }
    Setup setup = set_up(experiment, inputs_.data(experiment));
    return start_run(setup, run, options);
  }

  SweepFolder folder_;
  SweepRecord record_;
  TrialInputs inputs_;
};

struct BoardReporter : RunObserver {
  const TrialBoard::Header& header;
  TrialBoard::Slot& slot;

  BoardReporter(const TrialBoard::Header& shared, TrialBoard::Slot& taken)
      : header(shared), slot(taken) {}

  void stepped(Index step) override {
    slot.step.store(step, std::memory_order_relaxed);
    if (header.stop && caught_interrupt() == 0) {
      std::raise(SIGTERM);
    }
  }
};

struct StartReporter : RunObserver {
  void started(const Setup& setup, const fs::path& folder, Index step) override {
    note(folder.string() + ": from step " + std::to_string(step) + " of " +
         std::to_string(setup.total_steps));
  }
};

/// Rewriting sweep.json reads every run, so a large sweep does it less often, and at its end.
bool record_is_due(const SweepFolder& folder, const std::vector<Trial>& trials) {
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(folder.record());
  return age > trials.size() * std::chrono::milliseconds(10) ||
         std::all_of(trials.rbegin(), trials.rend(), [&folder](const Trial& trial) {
           const std::string status = open_trial(folder, trial).status;
           return status != "pending" && status != "running";
         });
}

}  // namespace

int train_one_trial(const SweepFolder& folder, const std::string& name) {
  TrialTrainer trainer(folder);
  if (!is_trial_name(name) || !fs::exists(folder.experiment(name))) {
    throw InputError(folder.path.string() + " has no trial '" + name + "'",
                     "sweep.json lists the names under 'trials'");
  }
  catch_interrupts();
  StartReporter reporter;
  const int status = trainer.train(name, reporter);
  note(folder.run(name).string() + ": " + open_trial(folder, {name, {}}).status);
  if (record_is_due(folder, trainer.record().trials)) {
    write_sweep(folder);
  }
  return status;
}

int train_board_trials(const SweepFolder& folder, int descriptor) {
  const TrialBoard board{Descriptor(descriptor)};
  const TrialBoard::Header& header = board.header();
  catch_interrupts();
  // If the sweep is killed, its workers save a checkpoint and end too.
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  TrialTrainer trainer(folder);
  for (TrialBoard::Slot& slot : board.slots()) {
    if (header.stop || caught_interrupt() != 0 || getppid() != header.owner) {
      break;
    }
    if (int nobody = 0; slot.worker.compare_exchange_strong(nobody, getpid())) {
      // The last trials take over the cores of workers that have nothing left to do.
      const auto left =
          std::ranges::count_if(board.slots(), [](auto& each) { return !each.ended; });
      use_threads(std::max(header.cores / std::min(header.workers, static_cast<int>(left)), 1));
      BoardReporter reporter(header, slot);
      trainer.train(slot.name.data(), reporter);
      slot.ended = true;
    }
  }
  return interrupt_status();
}

}  // namespace netkiln
