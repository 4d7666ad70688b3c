#pragma once

#include "data/tokens/vocabulary.hpp"

namespace netkiln {

/// `<unk>`, and then the commonest n-grams that two or more of the chosen rows have.
std::vector<std::string> choose_ngrams(const Column& prose, std::span<const Index> rows);

/// The same column with each row's known n-grams in place of its bytes, each once and in the order
/// of `labels`. A row that has none gets the unknown token.
Column encode_ngrams(const Column& prose, Index rows, const Dictionary& labels);

}  // namespace netkiln
