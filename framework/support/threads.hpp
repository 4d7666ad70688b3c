#pragma once

#include <functional>

namespace netkiln {

/// The cores that this process may use, within its affinity mask and its container's quota.
int available_threads();

/// Sets how many threads all later work uses. Until then it is `available_threads()`.
void use_threads(int count);
int thread_count();

/// Hands a task to one of the other `thread_count() - 1` threads, and does not wait for it.
void enqueue(std::function<void()> task);

}  // namespace netkiln
