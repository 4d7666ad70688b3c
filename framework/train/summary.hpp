#pragma once

#include <string>

#include "train/setup.hpp"

namespace netkiln {

/// A table of each layer's shape, parameters and FLOPs, then the steps, memory and threads.
std::string describe_setup(const Setup& setup);
/// The table alone.
std::string describe_model(const Model& model);

}  // namespace netkiln
