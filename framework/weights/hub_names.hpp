#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

// Every name that becomes part of a path in the cache passes one of these first.

namespace netkiln {

inline constexpr std::size_t sha1_digits = 40;
inline constexpr std::size_t sha256_digits = 64;

inline bool is_hexadecimal(std::string_view text, std::size_t digits) {
  return text.size() == digits &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// A relative path that stays below the folder that it starts from.
inline bool is_path_within(const std::string& path) {
  const std::string framed = '/' + path + '/';
  return framed.find("//") == std::string::npos && framed.find("/./") == std::string::npos &&
         framed.find("/../") == std::string::npos &&
         std::ranges::none_of(path, [](unsigned char c) { return c < ' ' || c == '\\'; });
}

/// "owner/model", or only "model".
inline bool is_repository_name(const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return (c < 128 && std::isalnum(c) != 0) || c == '-' || c == '_' || c == '.' || c == '/';
  };
  return is_path_within(name) && name.size() <= 200 && std::ranges::all_of(name, is_allowed) &&
         std::ranges::count(name, '/') <= 1 && name.find("--") == std::string::npos &&
         name.find("..") == std::string::npos && !name.starts_with('.');
}

}  // namespace netkiln
