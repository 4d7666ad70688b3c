#pragma once

#include "data/tokens/module/interface.hpp"
#include "data/tokens/vocabulary.hpp"

namespace netkiln {

/// Before it come "unknown" and a token for each byte.
inline constexpr int first_learned_token = 257;

/// The bytes of SentencePiece's model of at most `most` tokens.
std::string learn_byte_pairs(const PieceCounts& counts, Index most);

/// Throws std::runtime_error if the bytes are no such model.
PieceModel load_byte_pairs(const std::string& model);

/// The tokens of one piece.
std::vector<int> apply_byte_pairs(const PieceModel& model, const std::string& piece);

}  // namespace netkiln
