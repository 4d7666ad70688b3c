#pragma once

#include "engine/plan.hpp"
#include "train/batch_stage.hpp"

namespace netkiln {

/// Runs a network's batch stage on one batch after another, and holds what it has made of the last.
class StagedBatch : private Feed {
 public:
  /// Writes these rows of one of the data's inputs.
  using Gather = std::function<void(int input, Index first_row, Tensor values)>;

  /// The rows of a batch as the data has them.
  struct Given {
    Index rows;
    Gather gather;
    /// For each of the data's inputs, and for each head.
    std::span<const std::vector<Index>> lengths;
    std::vector<ConstTensor> targets;
  };

  StagedBatch(const Network& network, BatchStage::Mode mode, Index batch_rows);

  /// Throws InputError if what a layer reads as indices are none.
  void run(const Given& given, Index step, double progress);

  /// Empty unless the stage gives this input of the model.
  ConstTensor input(int number) const;
  /// Overwrites a head's targets if the stage gives them, and returns whether it does. Soft labels
  /// leave their likeliest classes there, and themselves in `shares`. Throws InputError.
  bool take_targets(Index head, Tensor values, ConstTensor& shares) const;

 private:
  std::span<const Index> lengths(int input) const override { return given_->lengths[input]; }
  void gather(int input, Index first_row, Tensor values) const override;
  double score(int /*output*/, Index /*first_row*/, ConstTensor /*values*/,
               Tensor /*gradient*/) const override {
    return 0;
  }
  void require_indices(int input) const;

  const Network& network_;
  const Model& model_;
  Plan plan_;
  /// Empty in evaluation, which draws the same each time.
  std::span<float> progress_;
  /// For each of the model's inputs, the stage's output or -1.
  std::vector<Index> results_;
  const Given* given_ = nullptr;
};

/// The weight of these soft labels, and their loss: each class's own, times its share. The targets
/// only say which positions have any.
double weight_of_shares(const Head& head, ConstTensor targets, ConstTensor shares);
double score_shares(const Head& head, const LossPass& rows, ConstTensor shares);

}  // namespace netkiln
