#pragma once

#include "data/tokens/vocabulary.hpp"

namespace netkiln {

/// In lower case, and with straight quotes for those that phones and word processors curl.
std::string plain_form(std::string_view text);

/// The labels of a vocabulary of characters or words: "unknown", and then the commonest first.
std::vector<std::string> choose_words(const PieceCounts& counts, const Tokens& tokens);

/// A piece's token among those labels. Unless the model is to write text, a word that has none
/// gets that of its lower case, or of its shape and ending, such as `<Aa ing>`.
Index find_word(const std::string& piece, const Tokens& tokens, const Dictionary& labels);

}  // namespace netkiln
