#pragma once

#include <tbb/task_arena.h>

namespace netkiln {

/// Has `thread_count()` slots.
tbb::task_arena& arena();

}  // namespace netkiln
