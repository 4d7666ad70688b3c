#pragma once

#include <set>
#include <string>
#include <string_view>

namespace netkiln {

/// The functions of libm that a library or an object file calls, such as "expf", of those that
/// round in their own way on each machine. `bytes` is the whole file.
std::set<std::string> libm_calls(std::string_view bytes);

}  // namespace netkiln
