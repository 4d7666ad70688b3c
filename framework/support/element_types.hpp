#pragma once

#include <span>
#include <string_view>

namespace netkiln {

/// One of the types that a safetensors file can hold.
struct ElementType {
  std::string_view name;
  std::size_t bytes;
  /// Reads `values.size()` elements, which need not be aligned.
  void (*widen)(const char* stored, std::span<float> values);
};

/// Null for a name that is not known.
const ElementType* find_element_type(std::string_view name);

}  // namespace netkiln
