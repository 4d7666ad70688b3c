#pragma once

#include "export/onnx_graph.hpp"
#include "train/network.hpp"

namespace netkiln {

/// Turns the graph's result, a head's layer, into an output with a flat row of what `predict`
/// gives: each class's probability, or numbers in the targets' own units.
void export_output(OnnxGraph& graph, const Network& network, Index number);

}  // namespace netkiln
