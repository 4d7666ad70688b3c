#include "weights/tokenizer/characters.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <netkiln/error.hpp>
#include <nlohmann/json.hpp>

#include "weights/tokenizer/steps.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace netkiln {
namespace {

/// The first and the last of each stretch in which the reference's tables have no mark, punctuation
/// or format character, while Unicode 15 has.
constexpr std::array newer_code_points{
    0x61D,   0x61D,   0x7FD,   0x7FD,   0x890,   0x8E2,   0x9FD,   0x9FE,   0xA76,   0xA76,
    0xAFA,   0xAFF,   0xB55,   0xB55,   0xC04,   0xC3C,   0xC77,   0xC77,   0xC84,   0xC84,
    0xD00,   0xD00,   0xD3B,   0xD3C,   0xD81,   0xD81,   0xEBA,   0xEBA,   0xECE,   0xECE,
    0x180F,  0x1886,  0x1ABF,  0x1ACE,  0x1B7D,  0x1B7E,  0x1DF6,  0x1DFB,  0x2E43,  0x2E5D,
    0xA82C,  0xA82C,  0xA8C5,  0xA8C5,  0xA8FF,  0xA8FF,  0xA9BD,  0xA9BD,  0x10D24, 0x10F89,
    0x11070, 0x11074, 0x110C2, 0x110CD, 0x111CF, 0x111CF, 0x1123E, 0x11241, 0x1133B, 0x1133B,
    0x11438, 0x1145E, 0x11660, 0x1166C, 0x116B9, 0x116B9, 0x1182F, 0x11FFF, 0x12FF1, 0x13455,
    0x16E97, 0x16F4F, 0x16FE2, 0x16FE4, 0x1CF00, 0x1CF46, 0x1E000, 0x1E4EF, 0x1E944, 0x1E95F};

std::string pcre_message(int error) {
  std::array<PCRE2_UCHAR, 200> text{};
  pcre2_get_error_message(error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

/// PCRE2's own `\s` has one character more than Unicode's.
std::string with_unicode_spaces(const std::string& expression) {
  std::string result;
  for (std::size_t at = 0; at < expression.size();) {
    const std::string next = expression.substr(at, expression[at] == '\\' ? 2 : 1);
    result += next == "\\s" ? "\\p{WSpace}" : (next == "\\S" ? "\\P{WSpace}" : next);
    at += next.size();
  }
  return result;
}

}  // namespace

CodePoint first_code_point(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) {
    return {text[0], text.substr(0, 1)};
  }
  utf8proc_int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     std::ssize(text), &code);
  return size > 0 ? CodePoint{code, text.substr(0, size)} : CodePoint{0xFFFD, text.substr(0, 1)};
}

CodePoint last_code_point(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && (static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80) {
    --start;
  }
  return first_code_point(text.substr(start));
}

void append_code_point(int code, std::string& text) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

std::string_view category_of(int code) { return utf8proc_category_string(code); }

std::string_view old_category_of(int code) {
  if (code == 0x166D || code == 0x111C9 || code == 0x1734) {
    return code == 0x1734 ? "Mn" : "Po";
  }
  const auto* const above = std::ranges::lower_bound(newer_code_points, code);
  const bool is_newer = above != newer_code_points.end() &&
                        (*above == code || (above - newer_code_points.begin()) % 2 == 1);
  return is_newer ? "Cn" : category_of(code);
}

bool is_white_space(int code) {
  return (code >= '\t' && code <= '\r') || code == 0x85 || category_of(code)[0] == 'Z';
}

std::string_view without_leading_space(std::string_view text) {
  while (!text.empty() && is_white_space(first_code_point(text).code)) {
    text.remove_prefix(first_code_point(text).bytes.size());
  }
  return text;
}

std::string_view without_trailing_space(std::string_view text) {
  while (!text.empty() && is_white_space(last_code_point(text).code)) {
    text.remove_suffix(last_code_point(text).bytes.size());
  }
  return text;
}

const std::vector<std::string>& byte_characters() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> characters(256);
    for (int byte = 0, spare = 256; byte < 256; ++byte) {
      const bool is_printable = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
      append_code_point(is_printable ? byte : spare++, characters[byte]);
    }
    return characters;
  }();
  return all;
}

Pattern regex_pattern(const std::string& expression) {
  const std::string spelled = with_unicode_spaces(expression);
  int error = 0;
  PCRE2_SIZE place = 0;
  const std::shared_ptr<pcre2_code> code(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(spelled.data()), spelled.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C, &error,
                    &place, nullptr),
      pcre2_code_free);
  if (!code) {
    throw UnknownStep("pattern", expression);
  }
  pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
  return [code](std::string_view text) {
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
    std::vector<std::string_view> found;
    for (std::size_t at = 0; at < text.size(); at = ends[1]) {
      // The first call checks all of the text.
      const int status =
          pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), at,
                      PCRE2_NOTEMPTY | (at > 0 ? PCRE2_NO_UTF_CHECK : 0), match.get(), nullptr);
      if (status == PCRE2_ERROR_NOMATCH) {
        break;
      }
      if (status < 0) {
        throw InputError("the tokenizer's pattern fails on a text: " + pcre_message(status),
                         "shorten or remove that text");
      }
      found.push_back(text.substr(ends[0], ends[1] - ends[0]));
    }
    return found;
  };
}

Pattern text_pattern(std::string wanted) {
  return [wanted = std::move(wanted)](std::string_view text) {
    std::vector<std::string_view> found;
    for (auto at = text.find(wanted); at != std::string::npos && !wanted.empty();
         at = text.find(wanted, at + wanted.size())) {
      found.push_back(text.substr(at, wanted.size()));
    }
    return found;
  };
}

Pattern read_pattern(const nlohmann::json& pattern) {
  return pattern.contains("String") ? text_pattern(pattern["String"].get<std::string>())
                                    : regex_pattern(pattern.at("Regex").get<std::string>());
}

std::string with_matches_replaced(std::string_view text, const Pattern& pattern,
                                  std::string_view replacement) {
  std::string result;
  const char* done = text.data();
  for (const std::string_view match : pattern(text)) {
    result.append(done, match.data()).append(replacement);
    done = match.data() + match.size();
  }
  return result.append(done, text.data() + text.size());
}

}  // namespace netkiln
