#pragma once

#include <functional>
#include <netkiln/tensor.hpp>
#include <span>

namespace netkiln {

/// Where a batch's values come from, and what becomes of its outputs. Many threads call it at once,
/// each for its own rows.
struct Feed {
  virtual ~Feed() = default;

  /// For an uneven input: the length of each of the batch's rows.
  virtual std::span<const Index> lengths(int input) const = 0;
  /// Uneven rows are whole here and in `score`, with padding at the end.
  virtual void gather(int input, Index first_row, Tensor values) const = 0;
  /// The whole batch's, for an output that is chunked or whose loss is a formula. NaN is a target
  /// that is missing.
  virtual ConstTensor target_values(int /*output*/) const { return {}; }
  /// For one of the model's wanted outputs, or for its formula's losses: returns the sum of these
  /// rows' losses, and sets the gradient of the batch's whole loss.
  virtual double score(int output, Index first_row, ConstTensor values, Tensor gradient) const = 0;
  /// The same for a chunked output, with a row for each position. They all have targets, and lie in
  /// one row of the batch. Positions are counted as in `target_values`.
  virtual double score_positions(int /*output*/, Index /*first_position*/, ConstTensor /*values*/,
                                 Tensor /*gradient*/) const {
    return 0;
  }
};

/// Receives such positions of a chunked output, in their order.
using ScoreViewer = std::function<void(Index first_position, ConstTensor values)>;

struct Batch {
  Index rows;
  const Feed& feed;
  /// False to compute outputs alone.
  bool is_scored = true;
  /// The number of finished updates.
  Index step = 0;
  /// For each of the update rule's optimizers.
  std::span<const double> learning_rates = {};
  bool measures_gradients = false;
  /// The weights are as they were for the plan's last batch, so none needs packing again.
  bool has_same_weights = false;
  const ScoreViewer* see_scores = nullptr;
};

}  // namespace netkiln
