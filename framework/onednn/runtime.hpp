#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netkiln::onednn {

/// Such as "2.6.3".
std::string version();
/// The instruction set that kernels use, such as "avx2".
std::string instruction_set();

/// While `names` is not null, it gathers the distinct kernels that this thread runs.
void record_kernels(std::vector<std::string>* names);
/// Adds to those names.
void note_kernel(std::string_view name);

}  // namespace netkiln::onednn
