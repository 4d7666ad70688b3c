#pragma once

#include <functional>

#include "train/decision.hpp"
#include "train/meter.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// One batch as the network answered it.
struct Answers {
  Index first_row;
  Index rows;
  /// For each head, decoded and decided. A target that is missing is NaN.
  std::span<const Predictions> heads;
  const Plan& plan;
  const SplitFeed& feed;
  /// While measuring, a language model's head may be chunked. Its `outputs` are then empty, and
  /// this has for each position with a target the log of the probability that it was given.
  std::span<const float> truth_logs = {};
};

/// That of one class among a softmax's scores.
double log_probability(std::span<const float> scores, Index label);

/// Runs a network in evaluation mode, with the weights that it has at each call.
class Evaluator {
 public:
  /// All that it is given must outlive it. In a team every process makes the same calls, and only
  /// the leader has the answers.
  explicit Evaluator(const Network& network, NodeStatistics* statistics = nullptr,
                     Team* team = nullptr);

  /// Receives the rows in order, a batch at a time.
  using Visitor = std::function<void(const Answers&)>;

  Measurement measure(const Split& split, const Visitor& visit = {});
  /// Without `with_targets`, the split need have none.
  void predict(const Split& split, const Visitor& visit, bool with_targets = false);
  /// Promises that the weights change no more, which saves preparing them for each batch.
  void hold_weights() { holds_weights_ = true; }

 private:
  /// A plan with its batches. It is made when it is first needed.
  struct Way {
    Way(const Network& network, const Batching& wanted);

    Batching batching;
    Index rows;
    std::unique_ptr<Plan> plan;
  };

  Plan& plan_of(Way& way);
  void run(const Split& split, bool with_targets, bool measures, const Visitor& visit);

  const Network& network_;
  NodeStatistics* statistics_;
  Team* team_;
  bool has_answers_;
  bool holds_weights_ = false;
  Way whole_;
  /// For measuring, if it has a chunked output.
  Way chunked_;
  std::vector<float> truth_logs_;
  SplitFeed feed_;
  Meter meter_;
  std::vector<DecisionRoom> rooms_;
};

}  // namespace netkiln
