#pragma once

#include <array>

#include "judge/token_counts.hpp"
#include "train/evaluation.hpp"

namespace netkiln {

/// An answer that needs no model, measured on the same rows as one.
class Baseline {
 public:
  /// The commonest class or the mean, as the targets of `known` have it. Where each token has a
  /// class, it is that token's commonest, unless it would know the very rows that it measures.
  /// With a `guess`, it is that one of the measured split's instead.
  Baseline(const Network& network, const Split& known, const Split& measured, Index guess = -1);

  /// "baseline", or the guess's name.
  const std::string& name() const { return name_; }

  /// Measures it on a batch that the model has answered.
  void add(const Answers& answers);
  /// Empty if no head has a target.
  std::string description() const;
  /// Returns the figures. A penalty counts in them as it does for the model.
  Measurement take() { return meter_.take(); }
  /// One for each head that is not better by more than chance would give, or, on rows that it was
  /// trained on, not better at all.
  std::vector<std::string> warnings(bool was_trained_on) const;
  /// Whether a head is better in any way, even if only in its probabilities, or makes no mistake.
  bool has_learned(Index head, bool was_trained_on) const;

 private:
  /// How much smaller the model's error is than the baseline's, row by row.
  struct Lead {
    double count = 0;
    double sum = 0;
    double squares = 0;

    void add(double lead);
    bool is_clear() const;
  };

  struct HeadBaseline {
    /// As the model would give them, for one position.
    std::vector<float> outputs;
    std::optional<TokenCounts> by_token;
    std::string description;
    /// Each class's, where the model is meant to trade mistakes on common classes for finding rare
    /// ones. Every class then counts the same in `errors`, and no guess gains by its leaning.
    std::vector<double> shares;
    /// In mistakes or in squared errors, and for classes also in squared errors of probabilities.
    Lead errors;
    Lead probabilities;
    /// The model's, where it predicts classes.
    std::optional<Index> mistakes;
    /// If the head has `entity_f1`, that judges it, since nearly all tokens are outside entities.
    /// The sentences are dealt into parts, which each have the model's tally and the baseline's.
    const Metric* entity_f1 = nullptr;
    std::vector<std::array<Metric::Tally, 2>> parts;

    Lead lead() const;
  };

  std::vector<float> outputs_for(Index head, const Answers& answers) const;
  /// For a language model's head that was chunked, one position at a time.
  void add_positions(Index number, const Answers& answers);
  void compare_entities(Index number, const Answers& answers, const Predictions& constant);
  void compare(Index number, const Predictions& model, const Predictions& constant,
               const SplitFeed::BatchTargets& targets);

  const Network& network_;
  const Split& measured_;
  Index guess_;
  std::string name_ = "baseline";
  Meter meter_;
  std::vector<HeadBaseline> heads_;
};

/// One of a split's guesses for these rows, as the head with this number would give it. Each
/// quantile is the guess itself.
std::vector<float> guessed_outputs(const Head& head, Index number, const Split& split, Index guess,
                                   std::span<const Index> rows);

/// The usual one, and then one for each of the measured split's guesses.
std::vector<Baseline> baselines_of(const Network& network, const Split& known,
                                   const Split& measured);

/// For each metric that is about one class, a line that names it.
std::vector<std::string> describe_positive_classes(const Network& network);
/// For figures of rows that have weights.
std::string describe_row_weights(const Network& network);

}  // namespace netkiln
