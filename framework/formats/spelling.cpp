#include "formats/spelling.hpp"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "formats/numbers.hpp"

namespace netkiln {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";

/// Text that is not UTF-8, as a file's name may be, stays as it is.
std::string normalized(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::string(text) : std::string(result, result + size);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

bool is_ascii(std::string_view text) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  const std::size_t size = text.size();
  unsigned char bits = 0;
#pragma omp simd reduction(| : bits)
  for (std::size_t i = 0; i < size; ++i) {
    bits |= bytes[i];
  }
  return bits < 0x80;
}

bool is_utf8(std::string_view text) {
  // With no buffer, it only counts the characters.
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                            std::ssize(text), nullptr, 0, {}) >= 0;
}

std::string canonical_text(std::string_view text) {
  if (is_ascii(text)) {
    return std::string(text);
  }
  std::string result = normalized(text, 0);
  replace_every(result, no_break_space, " ");
  return result;
}

std::string folded(std::string_view text) {
  if (!is_ascii(text)) {
    return normalized(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  }
  std::string result(text);
  for (char& c : result) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

std::string name_key(std::string_view name) {
  std::string key = folded(name);
  std::erase_if(key,
                [](char c) { return std::string_view(" _-.()[]#").find(c) != std::string::npos; });
  return key;
}

std::string csv_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0 && !plain_number(text)) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) {
    return text;
  }
  replace_every(text, "\"", "\"\"");
  return '"' + text + '"';
}

void replace_every(std::string& text, std::string_view part, std::string_view replacement) {
  std::string result;
  std::size_t from = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, from)) {
    result.append(text, from, at - from).append(replacement);
    from = at + part.size();
  }
  text.replace(0, from, result);
}

}  // namespace netkiln
