#pragma once

#include <netkiln/columns.hpp>
#include <optional>

namespace netkiln {

/// A value that many rows have and that lies far from all the others, as a stand-in for a missing
/// one does: how it is written, and how many rows have it.
std::optional<std::pair<std::string, Index>> likely_placeholder(const Column& column, Index rows);

/// Whether the rows with the same value of a column nearly all have the same target.
bool decides_target(const Column& column, const Column& target, Index rows);

}  // namespace netkiln
