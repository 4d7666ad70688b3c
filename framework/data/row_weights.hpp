#pragma once

#include <netkiln/columns.hpp>
#include <span>

namespace netkiln {

/// If a column weighs the rows: throws InputError unless each of these has a weight that is not
/// negative, and some count. `part` names them, as in "validation rows".
void require_weights(const RawRows& set, std::span<const Index> rows, const std::string& part);

}  // namespace netkiln
