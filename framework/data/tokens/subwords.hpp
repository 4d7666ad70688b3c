#pragma once

#include "data/tokens/vocabulary.hpp"

// A tagger whose tokens are parts of words gives each word's tag at its first token.

namespace netkiln {

inline bool has_subwords(const Vocabulary& vocabulary) {
  return vocabulary.tokens().is_cut && vocabulary.traits().is_pretrained;
}

/// For a row that has a word on each line: the step of each word's first token.
std::vector<Index> word_steps(const Vocabulary& vocabulary, std::string_view words);

/// The same sentences, which are the first column, in rows of at most `context` tokens. One that
/// has more goes on in the next row, and `notes` is told. The targets get a step for each token.
RawRows spread_over_subwords(RawRows rows, const Vocabulary& vocabulary, Index context,
                             std::vector<std::string>& notes);

}  // namespace netkiln
