#pragma once

#include "train/evaluation.hpp"
#include "train/generation.hpp"

namespace netkiln {

/// Counts the rows whose answer the model writes exactly when it decodes freely. The metric alone
/// sees the model only after the true answer's tokens. That settles a row as long as the model's
/// own are the same, so only one that may spell its answer in other tokens is decoded.
class ExactAnswers {
 public:
  /// Both must outlive it. It does nothing unless the rows are prompts and `exact_match` is wanted.
  ExactAnswers(const Network& network, const Split& split);

  void add(const Answers& answers);
  /// Puts its figure in the place of the metric's.
  Measurement applied_to(Measurement measurement) const;

 private:
  bool is_exact(const Predictions& steps, Index row);

  const Network& network_;
  const Split& split_;
  Index head_ = -1;
  std::string figure_;
  std::optional<TextGenerator> generator_;
  Index exact_ = 0;
};

}  // namespace netkiln
