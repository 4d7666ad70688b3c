#pragma once

#include "engine/model.hpp"

namespace netkiln {

void add_input(Graph& graph, const ModelInput& input);

/// A node's first extent, as formulas see it.
Extent steps_of(const Graph& graph, const Node& node);

/// Sets up the layer of a node that is about to join the graph, with its inputs as that layer sees
/// them, and finds the node's shape and lengths. Throws InputError.
void set_up_node(const ModelPlan& plan, Graph& graph, Node& node);

}  // namespace netkiln
