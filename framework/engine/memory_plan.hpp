#pragma once

#include <vector>

#include "engine/partition.hpp"

namespace netkiln {

/// Which buffer holds each value and gradient of a batch. A buffer is used again once its content
/// is dead, but only at the same row width, so that shards at different layers never overlap.
class MemoryPlan {
 public:
  static constexpr int none = -1;

  /// Where a layer writes the gradient of one input.
  struct GradientTarget {
    int buffer = none;
    /// If another layer has written that gradient already: the buffer to add this one to.
    int total = none;
  };

  struct NodeBuffers {
    int value = none;
    int gradient = none;
    int saved = none;
    std::vector<GradientTarget> input_gradients;
  };

  MemoryPlan(const Model& model, const Partition& partition);

  const NodeBuffers& operator[](int node) const { return nodes_[node]; }
  /// Each buffer's floats a row.
  const std::vector<Index>& widths() const { return widths_; }
  double bytes_per_row() const;

 private:
  void plan_forward(const Model& model, const Partition& partition);
  void plan_backward(const Model& model, const Partition& partition, int position);
  /// A buffer that is free at `now`, held until `until`.
  int acquire(Index width, int now, int until);

  /// A step's moments: each node's forward pass, the loss, each backward pass, the update.
  int backward_moment(int node) const { return 2 * static_cast<int>(nodes_.size()) - node; }
  int last_moment() const { return backward_moment(0) + 1; }
  /// The last moment at which a node reads what its backward pass reads.
  int last_use(const Node& node, const Partition& partition, int position) const;

  std::vector<NodeBuffers> nodes_;
  /// For each node, itself or the node of which it is a view.
  std::vector<int> owners_;
  std::vector<Index> widths_;
  std::vector<int> held_until_;
};

}  // namespace netkiln
