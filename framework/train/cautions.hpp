#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// Warns of what is valid and trains, but is seldom what was meant. The steps must be counted.
void add_cautions(Setup& setup);

}  // namespace netkiln
