#pragma once

#include "train/evaluation.hpp"
#include "train/optimizers.hpp"
#include "train/row_order.hpp"

namespace netkiln {

/// Runs a training's batches and measurements in this process, and decides nothing. The one in
/// `distributed/` shares the same work among several.
class Stepper {
 public:
  /// All that it is given must outlive it.
  explicit Stepper(const Setup& setup, NodeStatistics* statistics = nullptr, Team* team = nullptr);
  virtual ~Stepper() = default;

  /// Trains on the batch of this step, from 0, with a rate for each optimizer.
  virtual void step(Index step, std::span<double> rates, bool measures_gradients);
  /// With the weights that the model has now.
  virtual Measurement measure(const Split& split, const Evaluator::Visitor& visit);
  /// All of it, to read or, before the first step, to write.
  virtual std::vector<NamedTensor> optimizer_state() { return plan_.optimizer_state(); }

  const Optimizers& optimizers() const { return optimizers_; }
  /// These describe the last step, even if it diverged.
  const Plan& plan() const { return plan_; }
  const SplitFeed& feed() const { return feed_; }
  /// After the last step: makes room for measuring, and for a diagnosis that trains a second model.
  void release_values() { plan_.release_values(); }

  /// Its metrics then get the scores of a chunked head during each step. It must outlive the steps.
  void show_scores_to(Meter& meter);

  /// Starts timing each layer, and reports it as a table.
  void start_profile();
  virtual std::string profile() const;

 protected:
  const Setup& setup_;

 private:
  struct Profiled {
    Index steps = 0;
    Index rows = 0;
    bool is_warm = false;
  };

  Optimizers optimizers_{setup_};
  Plan plan_;
  RowOrder order_{setup_};
  Augmenter augmenter_{setup_.experiment, setup_.network};
  SplitFeed feed_{setup_.network, setup_.batch_rows, &augmenter_};
  /// Empty unless the model reads it.
  std::span<float> progress_;
  ScoreViewer see_scores_ = [](Index /*first_position*/, ConstTensor /*scores*/) {};
  std::optional<Evaluator> evaluator_;
  std::optional<Profiled> profiled_;
};

}  // namespace netkiln
