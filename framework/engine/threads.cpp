#include "engine/threads.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>

#include <memory>
#include <netkiln/host.hpp>

#include "engine/arena.hpp"
#include "support/machine.hpp"

namespace netkiln {
namespace {

struct ThreadPool {
  int count;
  // Without it, TBB never starts more threads than there are cores.
  tbb::global_control limit;
  tbb::task_arena arena;

  explicit ThreadPool(int threads)
      : count(threads),
        limit(tbb::global_control::max_allowed_parallelism, threads),
        arena(threads) {}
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

tbb::task_arena& arena() { return thread_pool()->arena; }

void parallel_for(Index count, const std::function<void(Index)>& task) {
  arena().execute([&] { tbb::parallel_for(Index{0}, count, task); });
}

}  // namespace netkiln
