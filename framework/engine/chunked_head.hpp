#pragma once

#include "engine/activity.hpp"
#include "engine/feed.hpp"
#include "engine/node_statistics.hpp"
#include "engine/stages.hpp"
#include "engine/workspace.hpp"

namespace netkiln {

/// Runs the linear map of a chunked output, its loss and its backward pass. It takes the positions
/// that have a target, a chunk at a time, so all threads share one chunk's logits and no more
/// exist.
class ChunkedHead {
 public:
  /// `statistics` may be null.
  ChunkedHead(const Model& model, const Partition& partition, Workspace& workspace, int workers,
              NodeStatistics* statistics);

  /// What it would allocate.
  static double bytes(const Model& model, const Partition& partition, int workers);

  std::vector<Stage> stages(Profile& profile);
  /// It must last while it runs.
  void begin_batch(const Batch& batch) { batch_ = &batch; }
  /// These two are the last micro-batch's: the sum of its losses, and a parameter's gradient.
  double score() const { return score_; }
  std::span<const float> gradient(int slot) const { return gradients_[slot].all(); }

 private:
  /// All that follows from the shapes.
  struct Sizes {
    Sizes(const Model& model, const Partition& partition);

    /// In a row at its longest.
    Index positions;
    Index inputs;
    Index classes;
    /// The most that a micro-batch has, and the most positions in one.
    Index chunks;
    Index chunk;
    std::vector<Tile> tiles;
    Index largest_tile = 0;
  };

  /// Counted in the batch with its rows padded, and among the values of the micro-batch.
  struct Position {
    Index padded;
    Index packed;
  };

  void list_positions();
  void gather(Index chunk);
  void scatter() const;
  Pass pass(int worker) const;
  Tensor rows_of(const Buffer& buffer, Index width) const;
  /// Calls `use(first, count)` for each stretch of the chunk whose positions adjoin in one row.
  template <class Use>
  void for_each_run(Index first, Index end, const Use& use) const;
  void score_part(int part);
  void show(int worker) const;
  void add_tile(const Tile& tile, bool is_first, int worker) const;

  const Model& model_;
  const Partition& partition_;
  Workspace& workspace_;
  NodeStatistics* statistics_;
  const Node& node_;
  const SlicedLayer& layer_;
  Sizes sizes_;
  bool wants_input_gradient_;
  Buffer inputs_;
  Buffer input_gradient_;
  Buffer logits_;
  Buffer logit_gradient_;
  std::vector<Buffer> gradients_;
  /// For each worker, a tile's gradient from one chunk.
  std::vector<Buffer> addends_;
  std::vector<Position> scored_;
  std::span<const Position> chunk_;
  ConstTensor chunk_inputs_;
  Tensor chunk_input_gradient_;
  std::uint64_t stamp_ = 0;
  std::vector<double> part_scores_;
  double score_ = 0;
  const Batch* batch_ = nullptr;
};

}  // namespace netkiln
