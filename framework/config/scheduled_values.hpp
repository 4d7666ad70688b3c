#pragma once

#include <functional>

#include "config/experiment.hpp"

namespace netkiln {

/// Only a variable, a head's weight and a module's option can follow `progress`. Throws InputError
/// for any other value that would, since it would stay at its last value without a sign.
void check_scheduled_values(const Experiment& experiment);

/// A head's weight as a function of `progress`. It is empty if the weight is constant.
std::function<double(double)> weight_schedule(const Experiment& experiment,
                                              const std::string& head);

}  // namespace netkiln
