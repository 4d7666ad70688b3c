#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "train/meter.hpp"
#include "train/orders.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// The loss or a weight is no longer finite. The message has the step and a hint.
struct Divergence : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// For a training that is run to be looked into. What they point to must outlive it.
struct Instruments {
  /// While it is on, each step adds to it and measures its gradients.
  NodeStatistics* statistics = nullptr;
  /// In place of the experiment's.
  const Schedule* schedule = nullptr;
};

/// One training, a step at a time. It touches no file and no clock decides anything in it.
///
///     while (!training.finished()) { log(training.advance()); /* checkpoint here */ }
///     /* last checkpoint here */ log(training.conclude()); /* save the model */
///
/// The state before `conclude` is that of any longer run at the same step.
class Training {
 public:
  /// The setup must outlive the training, which changes its model's weights.
  explicit Training(Setup& setup, const Instruments& instruments = {});
  ~Training();

  Index step() const;
  /// It has reached its length, or stopped early.
  bool finished() const;
  bool stopped_early() const;
  /// Trains one step, and returns the records that fall due. Throws Divergence.
  std::vector<Record> advance();
  /// Returns the records of a last, partial interval, and puts the best weights in the model.
  std::vector<Record> conclude();
  /// After Divergence: puts the best weights in the model, if early stopping has kept any.
  bool salvage();
  /// After the last step: makes room for measuring, and for a diagnosis that trains a second model.
  void release_values();
  /// The step of the model's weights.
  Index saved_step() const;
  /// These describe the last step, even if it diverged. The rates are the optimizer's own, and then
  /// each group's.
  const Plan& plan() const;
  double batch_loss() const;
  std::span<const double> learning_rates() const;
  /// Time in the steps that this object has run, without evaluation.
  double train_seconds() const;
  /// Throws Divergence unless every weight is finite. Call it before a checkpoint.
  void require_finite() const;

  /// The weights, the optimizer's state, their average and the best weights: read them to save, and
  /// write them and then call `restore` to resume.
  std::vector<NamedTensor> tensors();
  Counters counters() const;
  void restore(const Counters& counters);

  /// In a team, all the above is for the leader, and this is all that the others call.
  void obey(const Order& order);

  /// Starts timing each layer, and reports it as a table.
  void start_profile();
  std::string profile() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace netkiln
