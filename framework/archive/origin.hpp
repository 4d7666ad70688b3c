#pragma once

#include <filesystem>

#include "data/ancestry.hpp"

namespace netkiln {

/// The runs that a file of weights comes from, if it lies in a run: as that run's result, or as the
/// copy of its starting weights. Throws InputError.
Ancestry ancestry_of(const std::filesystem::path& weights);
/// Those behind its `run` layers, and then those behind its starting weights.
Ancestry ancestry_of(const Experiment& experiment);

/// The content of origin.json.
std::string ancestry_json(const Ancestry& ancestry);

}  // namespace netkiln
