#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// The bytes that a run holds at its peak, beside its data.
double peak_memory(const Setup& setup);

}  // namespace netkiln
