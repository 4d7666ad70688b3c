#pragma once

#include <functional>

namespace netkiln {

/// The cores that this process may use, within its affinity mask and its container's quota.
int available_threads();

/// Sets how many threads all later work uses. Until then it is `available_threads()`.
/// A Caller's own count comes first.
void use_threads(int count);
int thread_count();
/// Unless a count has been set, takes one part of the cores, which so many processes share.
void share_cores(int processes);

/// Hands a task to one of the other `thread_count() - 1` threads, and does not wait for it. The
/// work must get done without it too: the child of a fork has no other threads.
void enqueue(std::function<void()> task);

}  // namespace netkiln
