#pragma once

#include <functional>
#include <memory>

#include "train/setup.hpp"

namespace netkiln {

struct Measurement {
  Index rows = 0;
  /// `loss`, then each metric.
  Entries<double> values;
};

/// Runs a network in evaluation mode, with the weights that it has at each call.
class Evaluator {
 public:
  /// The network must outlive the evaluator.
  explicit Evaluator(const Network& network);
  ~Evaluator();

  /// Receives the rows in order, a batch at a time, as metrics see them.
  using Visitor = std::function<void(Index first_row, const Predictions&)>;

  Measurement measure(const Split& split, const Visitor& visit = {});
  /// Needs no targets, and gives the visitor none. Without a loss, outputs are the model's own.
  void predict(const Split& split, const Visitor& visit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace netkiln
