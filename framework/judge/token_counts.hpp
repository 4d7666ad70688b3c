#pragma once

#include "data/split.hpp"

namespace netkiln {

/// How often each token of the first input has each of a head's classes: a word's tags, or the
/// tokens that follow it.
class TokenCounts {
 public:
  TokenCounts(const Encoding& encoding, Index head, const Split& known);

  /// A score for each class, whose softmax is its share for that token. Every token also has one
  /// count that is shared out as the classes are over all tokens.
  void write_scores(Index token, float* scores) const;

 private:
  std::vector<float> general_scores_;
  /// For each token, the classes that it had and their scores.
  std::vector<std::vector<std::pair<Index, float>>> own_scores_;
};

}  // namespace netkiln
