#pragma once

#include <netkiln/sliced_layer.hpp>
#include <vector>

#include "engine/model.hpp"

namespace netkiln {

/// How a batch's work is cut into tasks. Shapes alone decide it, never the number of threads,
/// which is why the bits are the same at any thread count.
struct Partition {
  static constexpr int most_shards = 64;

  Partition(const Model& model, Index rows, bool for_training);

  Index batch_rows;
  bool training;
  Index shard_rows = 0;
  int shards = 0;
  /// For each node.
  std::vector<Slicing> slicings;
  /// For each node: something at or before it learns, so the gradient of its output is needed.
  std::vector<bool> needs_gradient;
  /// For each node, Pass::sparse_gradient.
  std::vector<bool> sparse_gradient;

  bool tiled(int node) const { return !slicings[node].tiles.empty(); }
  /// The layer needs the whole batch's sums before each of its passes.
  bool sums_batch(const Node& node) const {
    return training && node.setup.batch_sums > 0 && !node.frozen;
  }
  bool inputs_need_gradient(const Node& node) const;
  /// The most tasks that can run at once.
  int widest_stage() const;
  /// Of one row's backward pass through a node.
  double backward_flops(const Node& node) const;

 private:
  void find_sparse_gradients(const Model& model);
  void cut_rows(const Model& model);
  void cut_weights(const Model& model);
};

}  // namespace netkiln
