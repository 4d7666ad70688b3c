#pragma once

#include <netkiln/columns.hpp>
#include <optional>

namespace netkiln {

/// How the rows follow a column of times, forwards or backwards, if they do: "", " nearly", or
/// " within each 'store'", for one of the `groups`.
std::optional<std::string> how_rows_follow(const Column& time, Index rows,
                                           const std::vector<const Column*>& groups);

}  // namespace netkiln
