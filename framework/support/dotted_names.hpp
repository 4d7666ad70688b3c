#pragma once

#include <string_view>

namespace netkiln {

/// Whether a name such as "stage.0.conv" is `owner` itself or a part of it.
inline bool lies_in(std::string_view name, std::string_view owner) {
  return name.starts_with(owner) && (name.size() == owner.size() || name[owner.size()] == '.');
}

}  // namespace netkiln
