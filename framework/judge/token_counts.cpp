#include "judge/token_counts.hpp"

#include <algorithm>
#include <cmath>
#include <netkiln/portable.hpp>
#include <numeric>
#include <unordered_map>

namespace netkiln {

TokenCounts::TokenCounts(const Encoding& encoding, Index head, const Split& known)
    : own_scores_(encoding.inputs[0].vocabulary()) {
  // Beyond this, evenly spaced rows stand for all.
  constexpr Index most_tokens = 20'000'000;
  const Index steps = encoding.inputs[0].shape().size();
  const Index classes = encoding.targets[head].targets.class_count();
  std::vector<double> shares(classes, 1);
  std::unordered_map<Index, double> pairs;
  std::vector<float> tokens(steps);
  std::vector<float> targets(steps);
  for (Index row = 0; row < known.rows(); row += known.rows() * steps / most_tokens + 1) {
    known.gather_input(0, {&row, 1}, {tokens.data(), 1, steps});
    known.gather_target(head, {&row, 1}, {targets.data(), 1, steps});
    for (Index step = 0; step < steps; ++step) {
      if (!std::isnan(targets[step])) {
        ++shares[static_cast<Index>(targets[step])];
        ++pairs[static_cast<Index>(tokens[step]) * classes + static_cast<Index>(targets[step])];
      }
    }
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) {
    share /= total;
    general_scores_.push_back(static_cast<float>(portable::log(share)));
  }
  for (const auto& [pair, count] : pairs) {
    own_scores_[pair / classes].emplace_back(pair % classes,
                                             portable::log(count + shares[pair % classes]));
  }
}

void TokenCounts::write_scores(Index token, float* scores) const {
  std::ranges::copy(general_scores_, scores);
  for (const auto& [label, score] : own_scores_[token]) {
    scores[label] = score;
  }
}

}  // namespace netkiln
