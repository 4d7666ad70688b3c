#pragma once

#include <netkiln/sliced_layer.hpp>
#include <vector>

#include "engine/model.hpp"

namespace netkiln {

/// What bounds the memory of a batch.
struct Batching {
  /// The most rows in a micro-batch, or 0 to go by the shapes.
  Index micro_rows = 0;
  /// A wanted output that is scored in chunks and never held whole, or -1. See `can_chunk`.
  int chunked_output = -1;
  /// The bytes of values that a batch may have before anything is done to save some.
  double budget = 256e6;
};

/// Whether a linear map makes this output, and nothing else reads it.
bool can_chunk(const Model& model, int output);

/// How a batch's work is cut into tasks. Shapes alone decide it, never the number of threads,
/// which is why the bits are the same at any thread count.
struct Partition {
  static constexpr int most_shards = 64;

  /// Rows that fit in some room. Where they are uneven, more fit than at their longest.
  struct Capacity {
    Index rows = 0;
    Index longest_rows = 0;

    Index of(int lengths) const { return lengths == even_rows ? rows : longest_rows; }
  };

  Partition(const Model& model, Index rows, bool for_training, const Batching& wanted = {});

  Index batch_rows;
  bool training;
  Batching batching;
  /// The node that makes the chunked output, or -1.
  int chunked = -1;
  Capacity micro_batch;
  Capacity shard;
  /// Of a micro-batch.
  int shards = 0;
  /// For each node.
  std::vector<Slicing> slicings;
  /// For each node, itself or the node of which it is a view.
  std::vector<int> owners;
  /// For each node: something at or before it learns, so the gradient of its output is needed.
  std::vector<bool> needs_gradient;
  /// For each node: a backward pass reads its values.
  std::vector<bool> is_kept;
  /// For each node, Pass::sparse_gradient.
  std::vector<bool> sparse_gradient;
  /// Some layer needs all the batch's rows at once, so there are no micro-batches.
  bool mixes_rows = false;
  /// Of the values that a micro-batch holds at once, if none is recomputed.
  double value_bytes = 0;

  bool has_micro_batches() const { return micro_batch.longest_rows < batch_rows; }
  bool tiled(int node) const { return !slicings[node].tiles.empty(); }
  /// If it learns, each shard has a gradient of its parameters.
  bool sums_shards(int node) const { return !tiled(node) && node != chunked; }
  /// The layer needs the whole batch's sums before each of its passes.
  bool sums_batch(const Node& node) const {
    return training && node.setup.batch_sums > 0 && !node.frozen;
  }
  bool updates_state_from_rows(const Node& node) const {
    return training && node.keeps_state() && node.setup.update_reads_rows;
  }
  bool inputs_need_gradient(const Node& node) const;
  /// A linear map needs its input only for the gradient of its weights.
  static bool backward_reads_input(const Node& node) {
    return node.setup.backward_reads_input && (node.learns() || !node.setup.maps_positions);
  }
  /// Of one row: its kept values and what its layer saves.
  double kept_floats(const Model& model, int node) const;
  /// The most tasks that can run at once.
  int widest_stage() const;
  /// Of one row's backward pass through a node.
  double backward_flops(const Node& node) const;

 private:
  void find_kept_values(const Model& model);
  void find_sparse_gradients(const Model& model);
  Index rows_that_fit(const Model& model, double row_bytes) const;
  void cut_batch(const Model& model);
  void cut_rows(const Model& model, Index rows);
  bool prefers_columns(const Model& model, const Node& node) const;
  void cut_weights(const Model& model);
};

}  // namespace netkiln
