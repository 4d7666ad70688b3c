#pragma once

#include "data/series/window_inputs.hpp"
#include "data/series/window_runs.hpp"

namespace netkiln {

/// The windows of a table whose horizons lie within the stretches, of which each series has one.
/// For the future, those after the stretches' ends.
std::shared_ptr<const Split> series_windows(std::shared_ptr<const WindowInputs> inputs,
                                            const std::vector<Stretch>& stretches, WindowUse use);

}  // namespace netkiln
