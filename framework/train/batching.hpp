#pragma once

#include "engine/partition.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// The experiment's micro-batches, and the first head with so many classes that it is chunked.
Batching training_batching(const Setup& setup);
/// Measuring chunks only the next token's head, whose scores nothing but the metrics reads.
Batching measuring_batching(const Network& network);

/// Rows in a batch of evaluation that is cut in this way.
Index evaluation_rows(const Model& model, const Batching& batching);

}  // namespace netkiln
