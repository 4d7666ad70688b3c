#pragma once

#include "export/onnx_graph.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// Turns the graph's result, the model's output, into a flat row of what `predict` gives: each
/// class's probability, or numbers in the targets' own units. Returns the row's width.
Index export_output(OnnxGraph& graph, const Network& network);

}  // namespace netkiln
