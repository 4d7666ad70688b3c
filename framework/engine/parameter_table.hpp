#pragma once

#include "engine/model.hpp"

namespace netkiln {

/// Enters the last node's parameters into the table. Those that `owner` has under the same names
/// are shared, unless it is -1. Throws InputError.
void add_parameters(Graph& graph, int owner);

/// Freezes what `train_only` does not match, and every layer that shares a frozen one's parameters.
void freeze_layers(const ModelPlan& plan, Graph& graph);

}  // namespace netkiln
