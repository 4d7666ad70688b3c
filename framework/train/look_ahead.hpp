#pragma once

#include "train/network.hpp"

namespace netkiln {

/// Where a head's target is an input shifted, throws InputError at the first layer through which a
/// step of the output can see a later step of that input, and so its own answer.
void refuse_looking_ahead(const Network& network, Index head);

}  // namespace netkiln
