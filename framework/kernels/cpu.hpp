#pragma once

#include <string>

namespace netkiln::kernels {

/// The instruction set that kernels use, such as "avx2".
std::string instruction_set();

/// Whether it has AMX, which only oneDNN's kernels use.
bool has_bf16_tiles();

/// Whether it has VNNI at the width of its unit.
bool has_vnni();

}  // namespace netkiln::kernels
