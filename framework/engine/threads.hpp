#pragma once

namespace netkiln {

/// The cores that this process may use, within its affinity mask and its container's quota.
int available_threads();

/// Sets how many threads all later work uses. Until then it is `available_threads()`.
void use_threads(int count);
int thread_count();

}  // namespace netkiln
