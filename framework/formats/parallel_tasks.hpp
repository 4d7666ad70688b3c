#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <netkiln/host.hpp>

namespace netkiln {

/// parallel_for, where the error that comes out is the earliest task's at any thread count.
inline void parallel_tasks(Index count, const std::function<void(Index)>& task) {
  std::atomic<Index> first_failed = count;
  std::exception_ptr failure;
  std::mutex mutex;
  parallel_for(count, [&](Index i) {
    try {
      if (i < first_failed) {
        task(i);
      }
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (i < first_failed) {
        first_failed = i;
        failure = std::current_exception();
      }
    }
  });
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace netkiln
