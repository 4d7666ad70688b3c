#pragma once

#include "data/targets.hpp"

namespace netkiln {

/// Sets a target's shape and classes from all the sets, which must agree. Throws InputError.
void settle_target(std::size_t head, const RowSets& sets, TargetEncoding& target);

/// Fits the scale of numbers, or the positive class, on the training rows. `encoding` has its
/// inputs.
void fit_target(const Experiment& experiment, std::size_t head, const RowSets& sets,
                std::span<const Index> rows, Encoding& encoding);

/// For the summary of the data.
std::string describe_target(const TargetEncoding& target);

}  // namespace netkiln
