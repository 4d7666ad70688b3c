#pragma once

#include "probe/subject.hpp"

namespace netkiln::probe {

/// Throws a Finding unless what the layer says of steps holds: that it treats each by itself, that
/// it does not see ahead, or that it can go on from what it has kept.
void check_steps(const Choice<Layer>& choice, Subject& subject);

}  // namespace netkiln::probe
