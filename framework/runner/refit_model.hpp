#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// For `training.refit`: the network after it has been trained anew on all rows, held-out ones too,
/// for as long as `steps` were of the run. It has the run's encoding and calibration. Nothing after
/// an interruption. Throws Divergence.
std::optional<Network> refit_on_all_rows(const Setup& setup, Index steps);

}  // namespace netkiln
