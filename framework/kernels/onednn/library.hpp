#pragma once

#include <string>

namespace netkiln::onednn {

/// Such as "2.6.3".
std::string version();

/// Throws InputError unless the library that was loaded threads with OpenMP or not at all. Any
/// other would share a primitive among as many threads as it likes, and that changes the bits.
void require_own_threads();

}  // namespace netkiln::onednn
