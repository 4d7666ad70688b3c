#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// The network for these targets, checked against its loss and metrics. It has no weights yet.
Network assemble_network(const Experiment& experiment, const Encoding& encoding);

/// Throws InputError, at the largest layer, if `bytes` is more than the machine has.
void require_memory(const Network& network, double bytes);

/// Rows in a batch of evaluation. The model alone decides it, so every command measures alike.
Index evaluation_rows(const Model& model);

/// The node whose values the loss reads, past any that only rearrange or drop them.
const Node& scoring_node(const Model& model);

}  // namespace netkiln
