#pragma once

#include <filesystem>

#include "train/setup.hpp"

namespace netkiln {

/// Copies in the layers that `model.weights` has, and warns of the rest. Throws InputError if
/// one of those lies before a loaded layer, and is not among `model.new_layers`.
void load_starting_weights(Setup& setup);

/// Copies in a run's weights, which must hold every tensor that has no base. Returns the file's
/// metadata.
std::map<std::string, std::string> load_saved_weights(Model& model,
                                                      const std::filesystem::path& path);

}  // namespace netkiln
