#pragma once

#include <array>

#include "config/experiment.hpp"
#include "data/split.hpp"

namespace netkiln {

/// The training, validation and test rows. A set that the dataset lacks has none.
using RowSets = std::array<RowSet, 3>;

/// Whether one of its metrics needs classes.
bool measures_classes(const HeadSection& head);

/// For each head: which columns or input it learns, and whether as classes. Throws InputError.
std::vector<TargetEncoding> choose_targets(const Experiment& experiment, const RawRows& train);

/// A target's values in these rows as one column, of the kind that its loss reads.
Column target_column(const TargetEncoding& target, const RawRows& rows);

/// The rows that some head can learn from.
LongArray<Index> usable_rows(const RowSet& set, const std::vector<TargetEncoding>& targets);

/// Each row's class number, or -1 where it has none. Empty unless a row has one class.
LongArray<Index> class_of_each_row(const Column& column, const TargetEncoding& target, Index rows);

ColumnGather bind_target(const TargetEncoding& target, const Column& column,
                         const std::string& source);

/// Finds the labels of a target whose `spelling` has a separator, in all the sets.
void list_labels(const RawData& data, TargetEncoding& target);

}  // namespace netkiln
