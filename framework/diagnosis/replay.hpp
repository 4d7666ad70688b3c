#pragma once

#include "train/layer_norms.hpp"
#include "train/optimizers.hpp"
#include "train/training.hpp"

namespace netkiln {

/// What one node did in one step. A view has the figures of what it views.
struct NodeView {
  Magnitude values;
  Magnitude gradient;
  /// Of the tensors that it learns: their gradient's norm, and after the update, their own norm and
  /// their distance from the first weights, both in units of the first weights' norm.
  double gradient_norm = 0;
  double growth = 1;
  double drift = 0;
};

struct StepView {
  /// From 1.
  Index step = 0;
  double loss = 0;
  /// For each node, the learning rate of its first tensor.
  std::vector<double> rates = {};
  std::vector<NodeView> nodes = {};
};

/// A run trained again on a model of its own, which gives the same bits, to look into its steps.
class Replay {
 public:
  /// Trains the first step.
  explicit Replay(const Setup& original);

  const Setup& setup() const { return setup_; }
  Training& training() { return training_; }
  const StepView& first() const { return first_; }

  /// Trains a step, and looks into it.
  StepView inspect();
  /// Trains a step at full speed.
  void pass();
  bool has_diverged() const { return has_diverged_; }

  /// The growth and drift of a model with the same layers.
  std::vector<NodeView> weights_of(const Model& model) const;
  const Optimizer& optimizer_of(int node) const;
  /// "optimizer.learning_rate", or the key of the node's group.
  std::string rate_key(int node) const;

 private:
  void advance();

  Setup setup_;
  Optimizers optimizers_{setup_};
  /// For each node, that of its first tensor.
  std::vector<int> optimizer_numbers_;
  WeightCopy start_{setup_.network.model};
  NodeStatistics statistics_{setup_.network.model};
  Training training_{setup_, {&statistics_}};
  bool has_diverged_ = false;
  StepView first_;
};

/// For each node, what has passed through it.
std::vector<NodeView> node_views(const Model& model, const NodeStatistics& statistics);

/// The experiment, but with nothing measured that its weights do not depend on.
Experiment without_logging(Experiment experiment);

}  // namespace netkiln
