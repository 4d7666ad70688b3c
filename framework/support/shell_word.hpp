#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace netkiln {

/// Text as one word of a command that a person may paste, in quotes if it needs them.
inline std::string shell_word(std::string_view text) {
  const auto is_plain = [](char byte) {
    return std::isalnum(static_cast<unsigned char>(byte)) != 0 ||
           std::string_view("+,-./:=@_").find(byte) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) {
    return std::string(text);
  }
  std::string word = "'";
  for (const char byte : text) {
    word += byte == '\'' ? "'\\''" : std::string(1, byte);
  }
  return word + '\'';
}

}  // namespace netkiln
