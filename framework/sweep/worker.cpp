#include "sweep/worker.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <netkiln/host.hpp>

#include "support/threads.hpp"
#include "sweep/board.hpp"
#include "sweep/budget.hpp"
#include "sweep/rounds.hpp"
#include "sweep/sweep_json.hpp"
#include "sweep/trial_trainer.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

void stop_training() {
  if (caught_interrupt() == 0) {
    std::raise(SIGTERM);
  }
}

struct BoardReporter : RunObserver {
  const TrialBoard::Header& header;
  TrialBoard::Slot& slot;

  BoardReporter(const TrialBoard::Header& shared, TrialBoard::Slot& taken)
      : header(shared), slot(taken) {}

  void stepped(Index step) override {
    slot.step.store(step, std::memory_order_relaxed);
    if (header.stop) {
      stop_training();
    }
  }
};

struct TaskReporter : RunObserver {
  Budget budget;

  void started(const Setup& setup, const fs::path& folder, Index step) override {
    note(folder.string() + ": from step " + std::to_string(step) + " of " +
         std::to_string(setup.total_steps));
  }

  void stepped(Index /*step*/) override {
    if (budget.is_spent()) {
      stop_training();
    }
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

/// Empty for a task that is done, or whose round has not come.
std::optional<SweepTask> task_named(const SweepFolder& folder, const SweepRecord& record,
                                    const std::string& name) {
  if (round_count(record) > 1) {
    for (SweepTask& task : current_round(folder, record).due) {
      if (task.name == name || task.trial.name == name) {
        return std::move(task);
      }
    }
  }
  if (is_trial_name(name) && fs::exists(folder.experiment(name))) {
    return SweepTask{name, {name, {}}};
  }
  if (name != refit_task && !name.starts_with("round-")) {
    throw InputError(folder.path.string() + " has no trial '" + name + "'",
                     "sweep.json lists the names under 'trials'");
  }
  return std::nullopt;
}

}  // namespace

int train_one_trial(const SweepFolder& folder, const std::string& name, bool keeps_budget) {
  TrialTrainer trainer(folder);
  const std::optional<SweepTask> task = task_named(folder, trainer.record(), name);
  TaskReporter reporter;
  reporter.budget = keeps_budget ? Budget::saved(folder) : Budget();
  if (!task || reporter.budget.is_spent()) {
    note(name + (task ? ": the sweep's budget is spent"
                      : ": nothing to do, as it is done or an earlier round is not"));
    return 0;
  }
  catch_interrupts();
  const int status = trainer.train(task->trial.name, task->until, reporter);
  const Member member = open_task(folder, trainer.record(), task->trial);
  note(member.path.string() + ": " +
       (member.status == "interrupted" && status == 0 ? "paused" : member.status));
  const bool is_spent = reporter.budget.is_spent();
  if (is_spent || record_is_due(folder, trainer.record().trials)) {
    write_sweep(folder);
  }
  return is_spent && status == 128 + SIGTERM ? 0 : status;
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
      trainer.train(slot.name.data(), slot.until > 0 ? std::optional(slot.until) : std::nullopt,
                    reporter);
      slot.ended = true;
    }
  }
  return interrupt_status();
}

}  // namespace netkiln
