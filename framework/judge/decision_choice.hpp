#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// Gives each head its calibration and then its threshold, for the weights that the model has now.
void choose_decisions(Setup& setup);

/// Replaces thresholds by those of `--threshold`, each `P` or `HEAD=P`. Throws InputError.
void set_thresholds(Network& network, const std::vector<std::string>& given);

}  // namespace netkiln
