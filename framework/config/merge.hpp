#pragma once

#include <netkiln/value.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// Lays `change` over `base`, for `extends` and overrides alike: maps merge key by key, and all
/// else is replaced, as is a component whose type changes. `path` is the dotted key of `base`.
/// Adds a line to `dropped` for each change of type that loses options.
void merge_value(Value& base, Value change, const std::string& path,
                 std::vector<std::string>& dropped);

}  // namespace netkiln
