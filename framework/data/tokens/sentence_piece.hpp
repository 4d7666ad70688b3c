#pragma once

#include "data/tokens/vocabulary.hpp"

// SentencePiece runs as its two programs. Its library holds a protobuf of its own, which cannot be
// in one process with the one that ONNX needs.

namespace netkiln {

/// Before it come "unknown" and a token for each byte.
inline constexpr int first_learned_token = 257;

/// SentencePiece's model of at most `most` tokens, and their labels.
std::pair<std::string, std::vector<std::string>> learn_byte_pairs(const PieceCounts& counts,
                                                                  Index most);

/// The tokens of each piece, by a model that has `size` of them.
std::vector<std::vector<int>> apply_byte_pairs(const std::string& model, Index size,
                                               const std::vector<std::string>& pieces);

}  // namespace netkiln
