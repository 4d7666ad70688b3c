#pragma once

#include "diagnosis/allowance.hpp"
#include "diagnosis/replay.hpp"
#include "train/row_sample.hpp"

namespace netkiln {

/// A trained model on a sample of its training rows, as one head sees it.
struct Examination {
  Examination(const Setup& trained, Index head_number, Index trained_steps, Index saved_step,
              Index rows, Allowance& work);

  const Setup& setup;
  const Model& model = setup.network.model;
  Allowance& allowance;
  Index head;
  Index steps;
  /// Early stopping has shown that more steps do no good.
  bool is_past_best;
  ChosenRows sample;
  /// For each node, whether the head depends on it.
  std::vector<bool> is_needed;

  /// The head's own, and the baseline's.
  double loss = 0;
  double baseline_loss = 0;
  bool beats_baseline = false;
  /// The same for one answer to all rows. That is less than a baseline that goes by the token.
  double constant_loss = 0;
  bool beats_constant = false;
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
  /// Whether the model learns from its first weights at this share of its learning rates.
  bool learns_at(double share) const;

 private:
  /// The mean over the last `measured` steps of a second model, with these weights or its first.
  /// It is infinite if they cost more than is allowed.
  double trial_loss(double rate_share, Index length, Index measured, bool from_start) const;
};

}  // namespace netkiln
