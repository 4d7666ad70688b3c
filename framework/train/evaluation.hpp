#pragma once

#include <functional>
#include <optional>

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
  /// The network, and any statistics to gather, must outlive the evaluator.
  explicit Evaluator(const Network& network, NodeStatistics* statistics = nullptr);
  /// The setup's team, if it has one, helps to measure the setup's own splits.
  explicit Evaluator(const Setup& setup) : Evaluator(setup.network) { setup_ = &setup; }

  /// Receives the rows in order, a batch at a time.
  using Visitor = std::function<void(const Answers&)>;

  Measurement measure(const Split& split, const Visitor& visit = {});
  /// Without `with_targets`, the split need have none.
  void predict(const Split& split, const Visitor& visit, bool with_targets = false);
  /// Promises that the weights change no more, which saves preparing them for each batch.
  void hold_weights() { plan_for(nullptr).hold_weights(); }

 private:
  Plan& plan_for(Team* team);
  void run(const Split& split, bool with_targets, bool measures, const Visitor& visit,
           Team* team = nullptr);

  const Network& network_;
  NodeStatistics* statistics_;
  const Setup* setup_ = nullptr;
  Index batch_rows_;
  /// Each is made when it is first needed.
  std::optional<Plan> own_plan_;
  std::optional<Plan> team_plan_;
  SplitFeed feed_;
  Meter meter_;
  std::vector<DecisionRoom> rooms_;
};

}  // namespace netkiln
