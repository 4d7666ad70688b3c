#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "train/callback.hpp"
#include "train/stepper.hpp"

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
  Training(Setup& setup, std::unique_ptr<Stepper> stepper, const Instruments& instruments = {});

  Index step() const { return step_; }
  /// It has reached its length, or stopped early.
  bool finished() const { return step_ >= setup_.total_steps || stopped_early(); }
  bool stopped_early() const;
  /// Trains one step, and returns the records that fall due. Throws Divergence.
  std::vector<Record> advance();
  /// Returns the records of a last, partial interval, and puts the best weights in the model.
  std::vector<Record> conclude();
  /// Puts the best weights in the model, if any were kept. It may follow Divergence.
  bool restore_best();
  /// The step of the model's weights.
  Index saved_step() const { return best_step_.value_or(step_); }
  /// These describe the last step, even if it diverged. The rates are the optimizer's own, and then
  /// each group's.
  double batch_loss() const;
  std::span<const double> learning_rates() const { return learning_rates_; }
  /// Time in the steps that this object has run, without evaluation.
  double train_seconds() const { return seconds_; }
  /// Throws Divergence unless every weight is finite. Call it before a checkpoint.
  void require_finite() const;

  /// The weights, the optimizer's state, their average and the best weights: read them to save, and
  /// write them and then call `restore` to resume.
  std::vector<NamedTensor> tensors();
  Counters counters() const;
  void restore(const Counters& counters);

  Stepper& stepper() { return *stepper_; }
  /// A split's figures at this step. All that falls due together shares one pass.
  const Measurement& measure(const std::string& split);
  /// A line of the log at this step.
  Record record(const std::string& split, Entries<double> values) const;

 private:
  [[noreturn]] void diverge(const std::string& what) const;
  void run_step();
  void swap_weights();
  void show_schedule(const Watch& watch);
  std::vector<Record> records(bool training_is_due, bool evaluation_is_due);

  const Setup& setup_;
  const Experiment& experiment_ = setup_.experiment;
  std::unique_ptr<Stepper> stepper_;
  const NodeStatistics* statistics_;
  std::unique_ptr<Schedule> own_schedule_ = experiment_.schedule.make();
  const Schedule& schedule_;
  std::optional<Watch> schedule_watch_ = schedule_.watch();
  Index log_every_ = experiment_.logging.every.steps(setup_.steps_per_epoch);
  Index evaluate_every_ = experiment_.logging.evaluate_every.steps(setup_.steps_per_epoch);
  Meter meter_{setup_.network};
  std::vector<std::unique_ptr<Callback>> callbacks_;

  Index step_ = 0;
  std::vector<double> learning_rates_;
  Schedule::State schedule_state_;
  std::optional<Index> best_step_;
  std::map<std::string, Measurement> measured_;
  double seconds_ = 0;
  double measuring_seconds_ = 0;
};

}  // namespace netkiln
