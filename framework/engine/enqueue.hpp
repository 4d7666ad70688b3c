#pragma once

#include <functional>

namespace netkiln {

/// Hands a task to one of the other `thread_count() - 1` threads, and does not wait for it.
void enqueue(std::function<void()> task);

}  // namespace netkiln
