#pragma once

#include <netkiln/columns.hpp>
#include <string>
#include <string_view>

namespace netkiln {

/// SentencePiece writes this for a space.
inline constexpr std::string_view space_mark = "▁";

/// Takes the next token off valid UTF-8, or returns an empty one at its end. For `bpe` it takes
/// what no token reaches across: a word with the spaces before it, or a control character.
std::string_view take_piece(std::string_view& text, const Tokens& tokens);

/// A word's kinds of letters, such as "Aa" for "Paris", "0a" for "3rd" and "0000" for "1999".
std::string word_shape(std::string_view word);

/// Whether a space is written between two tokens of `words`.
bool is_spaced(std::string_view before, std::string_view after);

/// About how many words a text has, also in a script that has no spaces.
Index count_words(std::string_view text);

}  // namespace netkiln
