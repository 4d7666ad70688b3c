#include "support/threads.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <memory>
#include <netkiln/host.hpp>

#include "support/machine.hpp"

namespace netkiln {
namespace {

struct ThreadPool {
  int count;
  // Without it, TBB never starts more threads than there are cores.
  tbb::global_control limit;
  tbb::task_arena arena;
  tbb::task_group enqueued;

  explicit ThreadPool(int threads)
      : count(threads),
        limit(tbb::global_control::max_allowed_parallelism, threads),
        arena(threads) {}

  ~ThreadPool() {
    if (arena.is_active()) {
      arena.execute([this] { enqueued.wait(); });
    }
  }
};

std::unique_ptr<ThreadPool>& thread_pool() {
  static auto pool = std::make_unique<ThreadPool>(available_threads());
  return pool;
}

}  // namespace

int available_threads() {
  return available_threads(tbb::info::default_concurrency(), container_limits());
}

void use_threads(int count) {
  // The old limit must go first, because TBB obeys the lowest of all that exist.
  thread_pool().reset();
  thread_pool() = std::make_unique<ThreadPool>(count);
}

int thread_count() { return thread_pool()->count; }

void enqueue(std::function<void()> task) {
  thread_pool()->arena.enqueue(thread_pool()->enqueued.defer(std::move(task)));
}

void parallel_for(Index count, const std::function<void(Index)>& task) {
  thread_pool()->arena.execute([&] { tbb::parallel_for(Index{0}, count, task); });
}

}  // namespace netkiln
