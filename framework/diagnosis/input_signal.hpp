#pragma once

#include "data/split.hpp"
#include "train/network.hpp"

namespace netkiln {

/// Whether single values of the inputs, or their squares, say more about a head's target than
/// chance would. A score is made from them on half of the rows, and tested on the other half. It
/// cannot see what only several inputs say together.
bool inputs_tell_target(const Network& network, Index head, const Split& rows);

}  // namespace netkiln
