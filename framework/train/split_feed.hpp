#pragma once

#include "data/split.hpp"
#include "engine/plan.hpp"
#include "train/augmenter.hpp"

namespace netkiln {

class StagedBatch;

/// Feeds a network's model with rows of a split, and has its heads score the outputs.
class SplitFeed : public Feed {
 public:
  /// One head's part of the batch.
  struct BatchTargets {
    ConstTensor values;
    /// Some of the rows or positions may lack a target.
    bool has_gaps = false;
    /// Of all that have one, by their classes and their rows.
    double weight = 0;
    /// Empty if every row counts the same.
    std::span<const float> row_weights = {};
    /// Each class's share, where the batch stage gives soft labels. `values` has the largest.
    ConstTensor shares = {};
    /// Empty unless the rows have their own.
    Rows<const RowScale> scales = {};

    float row_weight(Index row) const { return row_weights.empty() ? 1 : row_weights[row]; }
    /// As Head::score for the rows from `first_row` on, but with each by its weight.
    double score(const Head& head, Index first_row, ConstTensor outputs, Tensor gradient,
                 float scale = 1, decltype(&Head::score) method = &Head::score) const;
    /// The same for some positions of one row, which all have a class.
    double score_positions(const Head& head, Index first, ConstTensor scores, Tensor gradient,
                           float scale = 1) const;
  };

  /// One with an augmenter is for training.
  SplitFeed(const Network& network, Index batch_rows, const Augmenter* augmenter = nullptr);

  /// Makes these rows the batch. They and the split must last while it runs. The batch stage runs
  /// only with targets, and draws by `step`.
  void choose(const Split& split, std::span<const Index> rows, bool with_targets, Index step = 0,
              bool is_staged = true);
  /// The share of the run that is done with the next batch. It starts as 1.
  void set_progress(double progress);
  const BatchTargets& targets(Index head) const { return targets_[head]; }

  std::span<const Index> lengths(int input) const override;
  ConstTensor target_values(int output) const override { return targets_[output].values; }
  void gather(int input, Index first_row, Tensor values) const override;
  double score(int output, Index first_row, ConstTensor values, Tensor gradient) const override;
  double score_positions(int output, Index first_position, ConstTensor values,
                         Tensor gradient) const override;

 private:
  /// What each of an output's losses counts in the batch's.
  float scale_of(int output) const;
  /// Leaves no target where an uneven output has no step.
  void blank_padding(const Lengths& lengths, Tensor targets) const;
  void gather_data(int input, Index first_row, Tensor values) const;
  void run_batch_stage();

  const Network& network_;
  const Augmenter* augmenter_;
  /// Of each of the encoding's inputs.
  std::vector<Index> widths_;
  /// For each of the model's inputs that is uneven.
  std::vector<std::vector<Index>> lengths_;
  std::vector<Buffer> storage_;
  std::vector<BatchTargets> targets_;
  std::vector<float> row_weights_;
  std::vector<double> head_weights_;
  double progress_ = 1;
  Index batch_rows_;
  /// Made when it is first needed, since prediction does without the batch stage.
  std::shared_ptr<StagedBatch> staged_;
  bool is_staged_ = false;
  std::vector<std::vector<RowScale>> scales_;
  const Split* split_ = nullptr;
  std::span<const Index> rows_;
  Index step_ = 0;
};

}  // namespace netkiln
