#pragma once

#include <netkiln/layer.hpp>

namespace netkiln::probe {

/// Builds a model of a layer that gives only its forward pass, and runs a training step of it. Its
/// gradients are derived, so they are not compared with anything. Returns what the graph says of
/// it. Throws InputError if it refuses these inputs, and a Finding if it gives what is not finite.
std::string try_formula(const Choice<Layer>& layer, const std::vector<Shape>& inputs,
                        Index outputs_needed);

}  // namespace netkiln::probe
