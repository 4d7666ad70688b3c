#pragma once

#include "engine/model.hpp"

namespace netkiln {

/// Enters the last node's parameters in the table. It takes those that the layer `shared` has too,
/// unless that is empty, and a formula's node any that have their names. Throws InputError.
void add_parameters(Graph& graph, const std::string& shared);

/// Gives their bases to the parameters that a layer has just entered, from `first_parameter` on,
/// and freezes those of its nodes that must not learn. Throws InputError.
void back_parameters(Graph& graph, const std::string& name, BackedLayer& layer,
                     std::size_t first_node, std::size_t first_parameter);

/// Freezes what `train_only` does not match, and every layer that shares a frozen one's parameters.
void freeze_layers(const ModelPlan& plan, Graph& graph);

}  // namespace netkiln
