#pragma once

#include "diagnosis/replay.hpp"
#include "train/row_sample.hpp"

namespace netkiln {

/// A trained model on a sample of its training rows, as one head sees it.
struct Examination {
  Examination(const Setup& trained, Index head_number, Index trained_steps);

  const Setup& setup;
  const Model& model = setup.network.model;
  Index head;
  Index steps;
  ChosenRows sample;
  /// For each node, whether the head depends on it.
  std::vector<bool> is_needed;

  /// The head's own, and the baseline's.
  double loss = 0;
  double baseline_loss = 0;
  bool beats_baseline = false;
  /// Of the targets as the loss sees them: the shares below 0, above 1, and beyond ±1.
  double negative_targets = 0;
  double targets_above_one = 0;
  double targets_beyond_one = 0;
  /// For each node, outside training.
  std::vector<NodeView> nodes;
  std::vector<double> dead_shares;

  /// The head's loss among a measurement's figures.
  double own_loss(const Entries<double>& figures) const;
  /// The same weights' loss on a few training batches, with those batches' own statistics.
  double loss_in_training() const;
};

}  // namespace netkiln
