#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netkiln::kernels {

/// While `names` is not null, it gathers the distinct kernels that this thread runs.
void record(std::vector<std::string>* names);
/// Adds to those names.
void note(std::string_view name);

}  // namespace netkiln::kernels
