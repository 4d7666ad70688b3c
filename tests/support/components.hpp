#pragma once

#include <memory>
#include <netkiln/registry.hpp>
#include <string>

#include "config/yaml.hpp"

namespace netkiln::test {

inline const std::shared_ptr<Registry>& builtins() {
  static const auto registry = [] {
    auto made = std::make_shared<Registry>();
    add_builtins(*made);
    return made;
  }();
  return registry;
}

inline Value yaml(const std::string& text) { return parse_yaml({"test.yaml", text, "."}); }

/// A built-in from YAML that is not checked, so a word such as "same" must be in quotes.
template <class Interface>
Choice<Interface> choose(const std::string& text) {
  return {yaml(text), *builtins()};
}

}  // namespace netkiln::test
