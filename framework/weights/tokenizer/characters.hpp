#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

// Unicode, as the steps of a tokenizer.json see it.

namespace netkiln {

struct CodePoint {
  int code = 0;
  std::string_view bytes;
};

/// Of a text that is not empty. A byte that is not UTF-8 is U+FFFD.
CodePoint first_code_point(std::string_view text);
CodePoint last_code_point(std::string_view text);
void append_code_point(int code, std::string& text);

template <class Visit>
void for_each_code_point(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const CodePoint next = first_code_point(text);
    visit(next);
    text.remove_prefix(next.bytes.size());
  }
}

/// Such as "Lu".
std::string_view category_of(int code);
/// The same by the older tables that the reference has for BERT's steps. A newer character has
/// "Cn".
std::string_view old_category_of(int code);
bool is_white_space(int code);
std::string_view without_leading_space(std::string_view text);
std::string_view without_trailing_space(std::string_view text);

/// The printable character that stands for each byte in a byte-level vocabulary.
const std::vector<std::string>& byte_characters();

/// Finds all that matches, as parts of the text and in its order.
using Pattern = std::function<std::vector<std::string_view>(std::string_view text)>;
Pattern regex_pattern(const std::string& expression);
/// From `{"String": …}` or `{"Regex": …}`.
Pattern read_pattern(const nlohmann::json& pattern);
Pattern text_pattern(std::string wanted);
std::string with_matches_replaced(std::string_view text, const Pattern& pattern,
                                  std::string_view replacement);

}  // namespace netkiln
