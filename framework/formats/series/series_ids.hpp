#pragma once

#include <netkiln/columns.hpp>

namespace netkiln {

/// How many different rows these columns have.
Index count_different(const std::vector<const Column*>& columns, Index rows);

/// The fewest input columns that give each row of one time a series of its own. None if the times
/// hardly repeat, or if no columns do that. With no `time`, every row is to be a series.
std::vector<std::string> find_series_ids(const RawRows& rows, const Column* time);

}  // namespace netkiln
