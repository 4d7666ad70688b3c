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
};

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
  void hold_weights() { plan_.hold_weights(); }

 private:
  void run(const Split& split, bool with_targets, bool measures, const Visitor& visit);

  const Network& network_;
  bool has_answers_;
  Index batch_rows_;
  Plan plan_;
  SplitFeed feed_;
  Meter meter_;
  std::vector<DecisionRoom> rooms_;
};

}  // namespace netkiln
