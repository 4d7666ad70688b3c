#pragma once

#include "train/evaluation.hpp"

namespace netkiln {

/// The answer that needs no input, which is the commonest class or the mean, measured on the same
/// rows as a model.
class Baseline {
 public:
  /// Takes its answer from the targets of `known`.
  Baseline(const Network& network, const Split& known);

  /// Measures it on a batch that the model has answered.
  void add(const Answers& answers);
  /// Empty if no head has a target.
  std::string description() const;
  /// Returns the figures. A penalty counts in them as it does for the model.
  Measurement take() { return meter_.take(); }
  /// One for each head that is not better by more than chance would give, or, on rows that it was
  /// trained on, not better at all.
  std::vector<std::string> warnings(bool was_trained_on) const;
  /// Whether a head is better in any way, even if only in its probabilities.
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
    std::string description;
    /// In mistakes or in squared errors, and for classes also in squared errors of probabilities.
    Lead errors;
    Lead probabilities;
  };

  void compare(Index head, const Predictions& model, const Predictions& constant);

  const Network& network_;
  Meter meter_;
  std::vector<HeadBaseline> heads_;
};

/// For each metric that is about one class, a line that names it.
std::vector<std::string> describe_positive_classes(const Network& network);

}  // namespace netkiln
