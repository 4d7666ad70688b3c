#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace netkiln {

/// Refuses, with std::invalid_argument, nesting so deep that copying it could overflow the stack.
template <class Json>
Json parse_json(std::string_view text) {
  constexpr int deepest = 64;
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      quoted = !quoted;
    } else if (!quoted && (text[at] == ']' || text[at] == '}')) {
      --depth;
    } else if (!quoted && (text[at] == '[' || text[at] == '{') && ++depth > deepest) {
      throw std::invalid_argument("it is nested more than " + std::to_string(deepest) + " deep");
    }
  }
  return Json::parse(text);
}

/// The library's message without its "[json.exception…]" tag, and of bounded length.
inline std::string json_cause(const std::exception& error) {
  const std::string_view text = error.what();
  return std::string(text.substr(text.starts_with('[') ? text.find(' ') + 1 : 0, 200));
}

}  // namespace netkiln
