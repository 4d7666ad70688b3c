#pragma once

#include <netkiln/registry.hpp>

#include "config/problems.hpp"

namespace netkiln {

/// Checks a tree against declared options, and gives it back with every default filled in.
/// A value at fault comes back as Kind::plain, so that later checks can pass over it.
Value check_tree(const Value& tree, const std::vector<Option>& options, const Registry& registry,
                 Problems& problems);

/// The rules that span several keys. It also settles the defaults that depend on other keys.
void cross_check(const Value& written, Value& tree, Problems& problems);

}  // namespace netkiln
