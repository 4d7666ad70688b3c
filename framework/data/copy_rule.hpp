#pragma once

#include <string_view>

#include "data/copies.hpp"

namespace netkiln {

/// The copies under a value of `split.copies`. With `same_target`, most must agree in their target.
Copies copies_by_rule(const RowSets& sets, std::string_view rule);

}  // namespace netkiln
