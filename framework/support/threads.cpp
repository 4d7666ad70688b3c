#include "support/threads.hpp"

#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <map>
#include <mutex>
#include <netkiln/host.hpp>
#include <optional>
#include <queue>

#include "support/caller.hpp"
#include "support/machine.hpp"

namespace netkiln {
namespace {

std::atomic<int> chosen_threads = 0;
/// The child of a fork has none of TBB's threads, and may have a lock that one of them held.
std::atomic<bool> lost_threads = false;

/// An arena for each count of threads that has been asked for, so that callers can differ.
class Arenas {
 public:
  Arenas() {
    pthread_atfork(nullptr, nullptr, [] { lost_threads = true; });
  }

  tbb::task_arena& of(int threads) {
    const std::lock_guard lock(mutex_);
    if (threads > most_) {
      most_ = threads;
      limit_.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
    return arenas_.try_emplace(threads, threads).first->second;
  }

  /// Tasks pass through this lock, since a thread sanitizer cannot see TBB's own handing over.
  void put(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    waiting_.push(std::move(task));
  }

  std::function<void()> take() {
    const std::lock_guard lock(mutex_);
    std::function<void()> task = std::move(waiting_.front());
    waiting_.pop();
    return task;
  }

 private:
  std::mutex mutex_;
  std::queue<std::function<void()>> waiting_;
  std::map<int, tbb::task_arena> arenas_;
  int most_ = tbb::info::default_concurrency();
  /// Only ever for more threads than cores, since it also holds for a host's own use of TBB.
  std::optional<tbb::global_control> limit_;
};

Arenas& arenas() {
  // Never destroyed: a host's threads may still be at work when it exits.
  static auto* const only = new Arenas;
  return *only;
}

}  // namespace

int available_threads() {
  return available_threads(tbb::info::default_concurrency(), container_limits());
}

void use_threads(int count) { chosen_threads = count; }

void share_cores(int processes) {
  if (chosen_threads == 0) {
    chosen_threads = std::max(1, available_threads() / processes);
  }
}

int thread_count() {
  if (lost_threads) {
    return 1;
  }
  if (const Caller* caller = current_caller(); caller != nullptr && caller->threads > 0) {
    return caller->threads;
  }
  if (chosen_threads == 0) {
    chosen_threads = available_threads();
  }
  return chosen_threads;
}

void enqueue(std::function<void()> task) {
  if (!lost_threads) {
    arenas().put(std::move(task));
    arenas().of(thread_count()).enqueue([] { arenas().take()(); });
  }
}

void parallel_for(Index count, const std::function<void(Index)>& task) {
  const int threads = thread_count();
  if (threads == 1) {
    for (Index i = 0; i < count; ++i) {
      task(i);
    }
    return;
  }
  const auto for_caller = [&task, caller = current_caller()](Index i) {
    const CallerScope scope(caller);
    task(i);
  };
  arenas().of(threads).execute([&] { tbb::parallel_for(Index{0}, count, for_caller); });
}

}  // namespace netkiln
