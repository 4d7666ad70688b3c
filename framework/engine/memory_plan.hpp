#pragma once

#include <vector>

#include "engine/partition.hpp"

namespace netkiln {

/// Which buffer holds each value and gradient of a batch. A buffer is used again once its content
/// is dead, but only at the same row width and lengths, so that shards at different layers never
/// overlap.
class MemoryPlan {
 public:
  static constexpr int none = -1;

  /// Where a layer writes the gradient of one input.
  struct GradientTarget {
    int buffer = none;
    /// If another layer has written that gradient already: the buffer to add this one to.
    int total = none;
  };

  struct RowLayout {
    /// Floats a row, at its longest.
    Index width;
    /// Uneven rows lie one after another, with no padding.
    int lengths;

    bool operator==(const RowLayout&) const = default;
  };

  struct BufferSpec {
    RowLayout layout;
    /// No content of it outlives a shard's task. So each worker needs room for one shard alone,
    /// which is still in its cache from the shard before.
    bool is_local;
  };

  struct NodeBuffers {
    int value = none;
    int gradient = none;
    int saved = none;
    std::vector<GradientTarget> input_gradients;
  };

  MemoryPlan(const Model& model, const Partition& partition);

  const NodeBuffers& operator[](int node) const { return nodes_[node]; }
  /// Where the loss of one of the model's wanted outputs writes its gradient.
  const GradientTarget& output(int number) const { return outputs_[number]; }
  const std::vector<BufferSpec>& buffers() const { return buffers_; }

 private:
  /// Room that is held between two moments. Nodes refer to leases until those have their buffers.
  struct Lease {
    RowLayout layout;
    int from;
    int until;
  };

  void plan_forward(const Model& model, const Partition& partition);
  void plan_backward(const Model& model, const Partition& partition, int position);
  static RowLayout layout_of(const Node& node) { return {node.shape.size(), node.lengths}; }
  int acquire(RowLayout layout, int now, int until);
  /// For each moment, the first from then on that room which a shard takes then cannot stay its
  /// own.
  std::vector<int> ends_of_tasks(const Model& model, const Partition& partition) const;
  void assign_buffers(const Model& model, const Partition& partition);

  /// A step's moments: each node's forward pass, the loss, each backward pass, the update.
  int backward_moment(int node) const { return 2 * static_cast<int>(nodes_.size()) - node; }
  int last_moment() const { return backward_moment(0) + 1; }
  /// The last moment at which a node reads what its backward pass reads.
  int last_use(const Node& node, const Partition& partition, int position) const;

  std::vector<NodeBuffers> nodes_;
  std::vector<GradientTarget> outputs_;
  /// For each node, itself or the node of which it is a view.
  std::vector<int> owners_;
  /// In the order of their starts.
  std::vector<Lease> leases_;
  std::vector<BufferSpec> buffers_;
};

}  // namespace netkiln
