#pragma once

#include <filesystem>
#include <vector>

#include "engine/model.hpp"

namespace netkiln {

/// Copies in the layers that `model.weights` has, and returns warnings about the rest.
std::vector<Diagnostic> load_starting_weights(const Model& model, const Experiment& experiment);

/// Copies in a run's weights, which must hold every tensor.
void load_saved_weights(const Model& model, const std::filesystem::path& file);

}  // namespace netkiln
