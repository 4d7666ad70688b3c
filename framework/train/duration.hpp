#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// How long all the steps and their validation would take here, judged by a few that it trains.
double estimate_seconds(Setup& setup);

}  // namespace netkiln
