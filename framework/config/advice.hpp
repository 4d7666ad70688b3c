#pragma once

#include <netkiln/registry.hpp>

/// What to tell someone who wrote a key or a type that does not exist.
namespace netkiln {

struct KeyAdvice {
  std::string hint;
  /// The key that was probably meant, or empty.
  std::string meant = {};
};

/// `in_section`: the key may also be a right one in the wrong section.
KeyAdvice advise_on_key(const std::string& key, const std::vector<std::string>& known,
                        bool in_section);

InputError unknown_type(const Value& type, Kind kind, const Registry& registry);
InputError missing_type(const Value& component, Kind kind);

}  // namespace netkiln
