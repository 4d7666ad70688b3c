#include "engine/stages.hpp"

#include <atomic>
#include <chrono>
#include <exception>
#include <netkiln/shape.hpp>
#include <thread>

#include "support/threads.hpp"

namespace netkiln {
namespace {

struct alignas(64) PaddedCounter {
  std::atomic<Index> value{0};
};

/// Spins, then yields, until `ready()` or until `gives_up()`. Returns whether it is ready.
template <class Ready, class GivesUp>
bool wait_until(Ready ready, GivesUp gives_up) {
  constexpr int spins_before_yielding = 20'000;
  for (int spins = 0; !ready();) {
    if (spins < spins_before_yielding) {
      ++spins;
    } else if (gives_up()) {
      return false;
    } else {
      std::this_thread::yield();
    }
  }
  return true;
}

}  // namespace

/// Handing work to a TBB thread costs as much as a small stage, so a thread stays for all stages,
/// and lingers for the next run. A worker waits only for tasks that others have begun, so none
/// needs another to turn up. Counters are never reset: a late worker finds its turn all taken.
struct StageRunner::State {
  std::vector<Stage> stages;
  int workers;
  Arithmetic arithmetic;
  /// For each stage and worker, how many tasks of that worker's share have ever been taken.
  std::vector<PaddedCounter> taken;
  std::vector<PaddedCounter> done;
  /// For each worker, whether a thread is playing it.
  std::vector<PaddedCounter> present;
  /// A turn is one stage of one run.
  PaddedCounter finished_turns;
  PaddedCounter wanted_turns;
  std::atomic<bool> failed{false};
  std::exception_ptr failure;

  State(std::vector<Stage> all, int count, Arithmetic wanted)
      : stages(std::move(all)),
        workers(count),
        arithmetic(wanted),
        taken(stages.size() * count),
        done(stages.size()),
        present(count) {}

  /// After a failure, the remaining tasks are counted but not run.
  template <class Work>
  void attempt(const Work& work) {
    try {
      if (!failed) {
        work();
      }
    } catch (...) {
      if (!failed.exchange(true)) {
        failure = std::current_exception();
      }
    }
  }

  /// A worker starts on the same share in every run, which keeps that data in its core's cache,
  /// and then helps with the others'.
  void take_tasks(Index turn, int worker) {
    const Index run = turn / std::ssize(stages);
    const Index number = turn % std::ssize(stages);
    const Stage& stage = stages[number];
    int ran = 0;
    for (int offset = 0; offset < workers; ++offset) {
      const int owner = (worker + offset) % workers;
      const int first = (stage.tasks * owner + workers - 1) / workers;
      const int share = (stage.tasks * (owner + 1) + workers - 1) / workers - first;
      std::atomic<Index>& cursor = taken[number * workers + owner].value;
      for (Index next = cursor; next < (run + 1) * share;) {
        if (cursor.compare_exchange_weak(next, next + 1)) {
          attempt([&] { stage.run(first + static_cast<int>(next - run * share), worker); });
          ++ran;
          ++next;
        }
      }
    }
    if (ran > 0 && (done[number].value += ran) == (run + 1) * stage.tasks) {
      if (stage.finish) {
        attempt(stage.finish);
      }
      finished_turns.value = turn + 1;
    }
  }

  bool has_work() const { return finished_turns.value < wanted_turns.value; }

  void work(int worker) {
    const kernels::ArithmeticScope scope(arithmetic);
    for (Index turn = finished_turns.value; turn < wanted_turns.value;
         turn = finished_turns.value) {
      take_tasks(turn, worker);
      wait_until([&] { return finished_turns.value > turn; }, [] { return false; });
    }
  }

  bool arrive(int worker) {
    return present[worker].value == 0 && present[worker].value.exchange(1) == 0;
  }

  bool linger() const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    return wait_until([this] { return has_work(); },
                      [deadline] { return std::chrono::steady_clock::now() > deadline; });
  }

  void help(int worker) {
    do {
      while (linger()) {
        work(worker);
      }
      present[worker].value = 0;
    } while (has_work() && arrive(worker));
  }

  void run_alone() const {
    const kernels::ArithmeticScope scope(arithmetic);
    for (const Stage& stage : stages) {
      for (int task = 0; task < stage.tasks; ++task) {
        stage.run(task, 0);
      }
      if (stage.finish) {
        stage.finish();
      }
    }
  }
};

StageRunner::StageRunner(std::vector<Stage> stages, int workers, Arithmetic arithmetic) {
  std::erase_if(stages, [](const Stage& stage) { return stage.tasks == 0; });
  state_ = std::make_shared<State>(std::move(stages), workers, arithmetic);
}

void StageRunner::run() {
  if (state_->workers == 1) {
    state_->run_alone();
    return;
  }
  const auto start = std::chrono::steady_clock::now();
  if (pace_.shares()) {
    run_shared();
  } else {
    state_->run_alone();
  }
  pace_.record(std::chrono::steady_clock::now() - start);
}

void StageRunner::run_alone() { state_->run_alone(); }

void StageRunner::run_shared() {
  state_->wanted_turns.value += std::ssize(state_->stages);
  for (int worker = 1; worker < state_->workers; ++worker) {
    if (state_->arrive(worker)) {
      enqueue([state = state_, worker] { state->help(worker); });
    }
  }
  state_->work(0);
  if (state_->failed) {
    state_->failed = false;
    std::rethrow_exception(state_->failure);
  }
}

}  // namespace netkiln
