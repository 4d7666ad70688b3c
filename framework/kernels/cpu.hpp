#pragma once

#include <string>

namespace netkiln::kernels {

/// The instruction set that kernels use, such as "avx2".
std::string instruction_set();

}  // namespace netkiln::kernels
