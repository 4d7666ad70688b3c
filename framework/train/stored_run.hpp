#pragma once

#include "data/encoding.hpp"

namespace netkiln {

/// A copy of the registry in which the layer type `run` computes, for a model with this encoding.
std::shared_ptr<const Registry> with_stored_runs(const std::shared_ptr<const Registry>& registry,
                                                 const Encoding& encoding);

}  // namespace netkiln
