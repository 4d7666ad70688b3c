#pragma once

#include <netkiln/columns.hpp>
#include <optional>

namespace netkiln {

/// A value that many rows have and that lies far from all the others, as a stand-in for a missing
/// one does: how it is written, and how many rows have it.
std::optional<std::pair<std::string, Index>> likely_placeholder(const Column& column, Index rows);

/// Whether the rows with the same value of a column nearly all have the same target.
bool decides_target(const Column& column, const Column& target, Index rows);
/// Whether the target follows a number smoothly, as it does a sensor's reading and not an id. A
/// new value of it then does no harm.
bool is_reading(const Column& column, const Column& target, Index rows);

/// Up to 20,000 rows that have this target and are no copies of each other. They are shuffled, as a
/// file may be sorted by it.
std::vector<Index> rows_to_judge(const RawRows& rows, const Column& target);
/// Whether such a row's target can nearly always be told from the one that is nearest in a column.
bool gives_target_away(const Column& column, const Column& target, bool has_classes,
                       const std::vector<Index>& rows);

}  // namespace netkiln
