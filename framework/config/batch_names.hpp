#pragma once

#include "config/experiment.hpp"

namespace netkiln {

/// What the batch stage returns, in order. Empty without one. Throws InputError.
std::vector<std::string> batch_results(const Experiment& experiment);

/// Whether it returns this name, and that is not the data's target.
bool is_batch_field(const Experiment& experiment, const std::string& name);

}  // namespace netkiln
