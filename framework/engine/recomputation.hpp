#pragma once

#include "engine/partition.hpp"

namespace netkiln {

/// For each node, whether its values are let go in the forward pass, and computed again if the
/// backward pass needs them. That saves memory where micro-batches cannot, and changes no bit.
std::vector<bool> dropped_values(const Model& model, const Partition& partition);

}  // namespace netkiln
