#include <utf8proc.h>

#include <algorithm>
#include <netkiln/words.hpp>

#include "formats/spelling.hpp"

namespace netkiln {
namespace {

/// A longer run of letters goes on in the next token.
constexpr std::size_t longest_word_bytes = 256;

/// Each is written so in a word's shape. `alone` is a letter of a script that has no spaces.
enum class Sort : char {
  capital = 'A',
  letter = 'a',
  digit = '0',
  alone = 'x',
  sign = '-',
  accent = '^',
  blank = ' '
};

struct Character {
  Sort sort = Sort::blank;
  std::size_t bytes = 0;

  bool is_letter() const { return sort == Sort::capital || sort == Sort::letter; }
  bool is_in_word() const { return is_letter() || sort == Sort::digit; }
};

/// Thai, Lao, Burmese, Khmer, kana and the Chinese characters.
bool is_unspaced_script(utf8proc_int32_t code) {
  return (code >= 0x0E00 && code < 0x0F00) || (code >= 0x1000 && code < 0x10A0) ||
         (code >= 0x1780 && code < 0x1800) || (code >= 0x3040 && code < 0x3100) ||
         (code >= 0x3400 && code < 0xA000) || (code >= 0x20000 && code < 0x32400);
}

Character first_character(std::string_view text) {
  if (text.empty()) {
    return {};
  }
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &code);
  if (bytes < 1) {
    return {Sort::sign, 1};
  }
  const std::string_view category = utf8proc_category_string(code);
  Sort sort = Sort::sign;
  if (category[0] == 'L') {
    sort =
        is_unspaced_script(code) ? Sort::alone : (category == "Lu" ? Sort::capital : Sort::letter);
  } else if (category[0] == 'N') {
    sort = Sort::digit;
  } else if (category[0] == 'M' || category == "Cf") {
    sort = Sort::accent;
  } else if (category[0] == 'Z' || category == "Cc") {
    sort = Sort::blank;
  }
  return {sort, static_cast<std::size_t>(bytes)};
}

/// The apostrophe of "don't" and the point of "3.5".
bool joins_word(Character before, std::string_view sign, Character after) {
  return before.sort == Sort::digit && after.sort == Sort::digit
             ? sign == "." || sign == "," || sign == ":"
             : before.is_letter() && after.is_letter() && (sign == "'" || sign == "’");
}

std::size_t word_bytes(std::string_view text) {
  Character last = first_character(text);
  std::size_t end = last.bytes;
  while (end < text.size() && end < longest_word_bytes) {
    const Character next = first_character(text.substr(end));
    const bool goes_on =
        next.is_in_word() || joins_word(last, text.substr(end, next.bytes),
                                        first_character(text.substr(end + next.bytes)));
    if (next.sort != Sort::accent && !(last.is_in_word() && goes_on)) {
      break;
    }
    last = next.is_in_word() ? next : last;
    end += next.bytes;
  }
  return end;
}

std::size_t character_bytes(std::string_view text) {
  return static_cast<unsigned char>(text[0]) < 0x80 ? 1 : first_character(text).bytes;
}

std::size_t stretch_bytes(std::string_view text) {
  const auto stands_alone = [text](std::size_t at) {
    return static_cast<unsigned char>(text[at]) < ' ' || text.substr(at).starts_with(space_mark);
  };
  std::size_t end = character_bytes(text);
  while (!stands_alone(0) && end < std::min(text.size(), longest_word_bytes) &&
         !stands_alone(end) && (text[end] != ' ' || text[end - 1] == ' ')) {
    end += character_bytes(text.substr(end));
  }
  return end;
}

std::string_view take_bytes(std::string_view& text, std::size_t (*count)(std::string_view)) {
  const std::string_view piece = text.substr(0, text.empty() ? 0 : count(text));
  text.remove_prefix(piece.size());
  return piece;
}

}  // namespace

std::string_view take_character(std::string_view& text) {
  return take_bytes(text, character_bytes);
}

std::string_view take_word(std::string_view& text, bool keeps_line_ends) {
  while (!text.empty() && !(keeps_line_ends && text[0] == '\n') &&
         first_character(text).sort == Sort::blank) {
    take_character(text);
  }
  return take_bytes(text, text.starts_with('\n') ? character_bytes : word_bytes);
}

std::string_view take_spaced_word(std::string_view& text) {
  return take_bytes(text, stretch_bytes);
}

std::string plain_form(std::string_view text) {
  std::string plain = folded(text);
  for (const auto& [curled, straight] :
       {std::pair{"‘", "'"}, {"’", "'"}, {"“", "\""}, {"”", "\""}}) {
    replace_every(plain, curled, straight);
  }
  return plain;
}

std::string word_shape(std::string_view word) {
  constexpr std::size_t most_digits = 12;
  constexpr std::size_t most_changes = 4;
  std::string shape;
  for (; !word.empty(); word.remove_prefix(character_bytes(word))) {
    if (const Sort sort = first_character(word).sort; sort != Sort::accent) {
      shape += static_cast<char>(sort);
    }
  }
  if (shape.find_first_not_of('0') == std::string::npos) {
    return shape.substr(0, most_digits);
  }
  shape.erase(std::unique(shape.begin(), shape.end()), shape.end());
  return shape.substr(0, most_changes);
}

bool is_spaced(std::string_view before, std::string_view after) {
  const auto is_among = [](std::string_view token, std::string_view signs) {
    return signs.find(token) != std::string_view::npos ||
           first_character(token).sort == Sort::alone;
  };
  return !is_among(before, "\n([{“‘¿¡-/，。") && !is_among(after, "\n.,;:!?)]}%”’…-/，。");
}

Index count_words(std::string_view text) {
  Index halves = 0;
  bool is_counted = false;
  for (; !text.empty(); text.remove_prefix(character_bytes(text))) {
    const Character next = first_character(text);
    halves += next.sort == Sort::alone ? 1 : (next.is_letter() && !is_counted ? 2 : 0);
    is_counted = next.sort != Sort::blank && (is_counted || next.is_letter());
  }
  return halves / 2;
}

}  // namespace netkiln
