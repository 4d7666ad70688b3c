#pragma once

#include <functional>
#include <netkiln/tokenizer.hpp>
#include <string>
#include <string_view>
#include <vector>

// What the built-in tokenizers are made of. Each `take_` function takes the next piece off valid
// UTF-8, or returns an empty one at its end.

namespace netkiln {

std::string_view take_character(std::string_view& text);
/// A run of letters and digits, or any other sign. Spaces are dropped, and line ends too unless
/// they are to be kept.
std::string_view take_word(std::string_view& text, bool keeps_line_ends = false);
/// What no part of a word reaches across: a word with the spaces before it, or a control character.
std::string_view take_spaced_word(std::string_view& text);

/// In lower case, and with straight quotes for those that phones and word processors curl.
std::string plain_form(std::string_view text);
/// A word's kinds of letters, such as "Aa" for "Paris", "0a" for "3rd" and "0000" for "1999".
std::string word_shape(std::string_view word);
/// Whether a space is written between two of `take_word`'s pieces.
bool is_spaced(std::string_view before, std::string_view after);
/// About how many words a text has, also in a script that has no spaces.
Index count_words(std::string_view text);

/// SentencePiece writes this for a space.
inline constexpr std::string_view space_mark = "▁";

/// Parts of words that SentencePiece has learned.
struct BytePairs {
  std::vector<std::string> labels;
  /// The tokens of one of `take_spaced_word`'s pieces, and the bytes of a token.
  std::function<std::vector<int>(std::string_view piece)> encode;
  std::string spell(int token) const;

  /// A model of at most `most` tokens, in hexadecimal digits. Throws InputError.
  static std::string learn(const PieceCounts& counts, Index most);
  /// Throws std::exception if that is no such model.
  static BytePairs load(const std::string& model);
};

}  // namespace netkiln
