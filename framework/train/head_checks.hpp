#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// Whether any row of the split has the target of this head, which is the one of that number.
bool has_some_target(const Head& head, Index number, const Split& split);

/// Throws InputError for heads that cannot learn, and warns of inputs that nothing reads and of a
/// loss that would drown the others.
void check_heads(Setup& setup);

}  // namespace netkiln
