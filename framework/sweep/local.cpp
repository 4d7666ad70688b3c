#include "sweep/local.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <future>

#include "support/files.hpp"
#include "support/interrupts.hpp"
#include "support/machine.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/threads.hpp"
#include "sweep/board.hpp"
#include "sweep/progress.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

/// Checking has loaded every dataset in turn, as a worker will, so it has measured what that takes.
double peak_memory_so_far() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss);
}

std::string worker_failure(const ProcessResult& result) {
  const int signal = result.status - 128;
  if (signal <= 0) {
    return result.err.empty() ? fmt::format("its process exited with {}", result.status)
                              : result.err;
  }
  return fmt::format("its process ended by signal {} ({}){}", signal, strsignal(signal),
                     signal == SIGKILL ? "; if memory ran out, try fewer --jobs" : "");
}

/// Keeps one worker alive. A crash fails the trial that the worker had, and the rest go on.
/// Returns 0, or the worker's status if it was interrupted.
int keep_worker(const SweepFolder& folder, const TrialBoard& board) {
  while (true) {
    int worker = 0;
    const ProcessResult result = run_process(
        {program_path(), "trial", "--board", std::to_string(board.descriptor()), "--", folder.path},
        {}, [&worker](int id) { worker = id; });
    if (is_interrupt(result.status - 128)) {
      board.header().stop = true;
      return result.status;
    }
    const auto slot = std::ranges::find_if(board.slots(), [worker](auto& each) {
      return worker != 0 && each.worker == worker && !each.ended;
    });
    if (slot != board.slots().end()) {
      write_file(folder.error(slot->name.data()), worker_failure(result));
      slot->ended = true;
    } else if (result.status == 0) {
      return 0;
    } else {
      throw std::runtime_error("a worker of the sweep failed: " + worker_failure(result));
    }
  }
}

void show_board(const TrialBoard& board, SweepProgress& progress) {
  Index running = 0;
  for (std::size_t position = 0; position < board.slots().size(); ++position) {
    const TrialBoard::Slot& slot = board.slots()[position];
    progress.update(position, slot.step, slot.ended);
    running += slot.worker != 0 && !slot.ended ? 1 : 0;
  }
  progress.set_running(running);
}

/// Returns 0, or the status of a worker that was stopped.
int train_round(const SweepPlan& plan, int most_workers, const Budget& budget) {
  const std::vector<SweepTask>& due = plan.round.due;
  const TrialBoard board(due.size());
  TrialBoard::Header& header = board.header();
  header.owner = getpid();
  header.cores = thread_count();
  header.workers = std::min(most_workers, static_cast<int>(due.size()));
  for (std::size_t position = 0; position < due.size(); ++position) {
    TrialBoard::Slot& slot = board.slots()[position];
    due[position].trial.name.copy(slot.name.data(), slot.name.size() - 1);
    slot.until = due[position].until.value_or(0);
  }
  // However short the budget, each command gets somewhere.
  const auto has_trained = [](const TrialBoard::Slot& slot) { return slot.step > 0 || slot.ended; };

  SweepProgress progress(plan);
  std::vector<std::future<int>> workers(header.workers);
  for (std::future<int>& worker : workers) {
    worker = std::async(std::launch::async, [&] { return keep_worker(plan.folder, board); });
  }
  int status = 0;
  for (std::future<int>& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      if (caught_interrupt() != 0 ||
          (budget.is_spent() && std::ranges::any_of(board.slots(), has_trained))) {
        header.stop = true;
      }
      show_board(board, progress);
    }
    status = std::max(status, worker.get());
  }
  show_board(board, progress);
  return status;
}

}  // namespace

int jobs_that_fit(std::optional<int> asked, int cores, std::size_t runs, double bytes_a_run,
                  double free_bytes) {
  const double wanted = std::min<double>(asked.value_or(cores), static_cast<double>(runs));
  const double jobs = std::max(std::min(wanted, std::floor(free_bytes / bytes_a_run)), 1.0);
  if (jobs < wanted) {
    warn(fmt::format("training {} at a time instead of {}: a run needs {}, and {} is free", jobs,
                     wanted, format_bytes(bytes_a_run), format_bytes(free_bytes)));
  }
  return static_cast<int>(jobs);
}

int train_locally(SweepPlan& plan, std::optional<int> jobs, const Budget& budget) {
  const int workers =
      jobs_that_fit(jobs, thread_count(), plan.record.trials.size(),
                    peak_memory_so_far() + plan.memory_bytes, available_memory_bytes());
  catch_interrupts();
  int status = train_round(plan, workers, budget);
  while (status == 0 && caught_interrupt() == 0 && !budget.is_spent() && plan.next_round()) {
    write_sweep(plan.folder);
    status = train_round(plan, workers, budget);
  }
  return caught_interrupt() != 0 ? 128 + caught_interrupt() : (budget.is_spent() ? 0 : status);
}

}  // namespace netkiln
