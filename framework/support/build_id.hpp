#pragma once

#include <string>

namespace netkiln {

/// The linker's hash of this library. Unlike a commit, it tells edited builds apart.
std::string build_id();

}  // namespace netkiln
