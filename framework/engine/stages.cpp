#include "engine/stages.hpp"

#include <tbb/parallel_for.h>

#include <atomic>
#include <exception>
#include <thread>

#include "engine/arena.hpp"
#include "engine/denormals.hpp"

namespace netkiln {
namespace {

struct alignas(64) PaddedCounter {
  std::atomic<int> value{0};
};

}  // namespace

/// All stages run inside one parallel loop, because starting a loop costs as much as a small stage.
/// A worker waits only for tasks that others have begun, so it needs no other worker to turn up.
struct StageRunner::State {
  std::vector<Stage> stages;
  int workers;
  /// For each stage and worker, how many tasks of that worker's share have been taken.
  std::vector<PaddedCounter> taken;
  std::vector<PaddedCounter> done;
  PaddedCounter finished_stages;
  std::atomic<bool> failed{false};
  std::exception_ptr failure;

  State(std::vector<Stage> all, int count)
      : stages(std::move(all)), workers(count), taken(stages.size() * count), done(stages.size()) {}

  /// A worker starts on the same share at every step, which keeps that data in its core's cache,
  /// and then helps with the others'.
  void take_tasks(int number, int worker) {
    const Stage& stage = stages[number];
    int ran = 0;
    for (int offset = 0; offset < workers; ++offset) {
      const int owner = (worker + offset) % workers;
      const int first = (stage.tasks * owner + workers - 1) / workers;
      const int share = (stage.tasks * (owner + 1) + workers - 1) / workers - first;
      std::atomic<int>& cursor = taken[number * workers + owner].value;
      while (cursor.load(std::memory_order_relaxed) < share) {
        if (const int task = cursor++; task < share) {
          stage.run(first + task, worker);
          ++ran;
        }
      }
    }
    if (ran > 0 && (done[number].value += ran) == stage.tasks) {
      if (stage.finish) {
        stage.finish();
      }
      finished_stages.value = number + 1;
    }
  }

  void await(int stage_count) const {
    constexpr int spins_before_yielding = 4000;
    for (int spins = 0; finished_stages.value < stage_count && !failed;) {
      if (spins < spins_before_yielding) {
        ++spins;
      } else {
        std::this_thread::yield();
      }
    }
  }

  void work(int worker) {
    const FlushDenormals flush;
    try {
      for (int number = finished_stages.value; number < std::ssize(stages); ++number) {
        await(number);
        if (failed) {
          return;
        }
        take_tasks(number, worker);
      }
    } catch (...) {
      if (!failed.exchange(true)) {
        failure = std::current_exception();
      }
    }
  }

  void run_alone() const {
    const FlushDenormals flush;
    for (const Stage& stage : stages) {
      for (int task = 0; task < stage.tasks; ++task) {
        stage.run(task, 0);
      }
      if (stage.finish) {
        stage.finish();
      }
    }
  }

  void run_together() {
    for (auto* counters : {&taken, &done}) {
      for (PaddedCounter& counter : *counters) {
        counter.value.store(0, std::memory_order_relaxed);
      }
    }
    finished_stages.value = 0;
    failed = false;
    arena().execute([this] {
      tbb::parallel_for(
          0, workers, [this](int worker) { work(worker); }, tbb::static_partitioner());
    });
    if (failed) {
      std::rethrow_exception(failure);
    }
  }
};

StageRunner::StageRunner(std::vector<Stage> stages, int workers) {
  std::erase_if(stages, [](const Stage& stage) { return stage.tasks == 0; });
  state_ = std::make_unique<State>(std::move(stages), workers);
}

StageRunner::~StageRunner() = default;

void StageRunner::run() { state_->workers == 1 ? state_->run_alone() : state_->run_together(); }

}  // namespace netkiln
