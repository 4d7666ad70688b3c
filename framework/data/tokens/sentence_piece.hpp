#pragma once

#include "data/tokens/vocabulary.hpp"

namespace netkiln {

/// Before it come "unknown" and a token for each byte.
inline constexpr int first_learned_token = 257;

/// SentencePiece's model of at most `most` tokens, and their labels.
std::pair<std::string, std::vector<std::string>> learn_byte_pairs(const PieceCounts& counts,
                                                                  Index most);

/// The tokens of each piece, by a model that has `size` of them. Throws std::runtime_error if it is
/// no such model.
std::vector<std::vector<int>> apply_byte_pairs(const std::string& model, Index size,
                                               const std::vector<std::string>& pieces);

}  // namespace netkiln
