#pragma once

#include <vector>

#include "engine/timetable.hpp"

namespace netkiln {

/// Which buffer holds each value and gradient of a micro-batch, and where it lies. Within a stage,
/// a buffer is used again only at the same row width and lengths, so that shards at different
/// layers never overlap. A lean plan also gives the place of a dead buffer to any of a later stage.
class MemoryPlan {
 public:
  static constexpr int none = -1;
  /// In place of a layout's lengths: it has a row for each shard.
  static constexpr int each_shard = -2;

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
    /// Among the floats of the batch, or if it is local among a worker's.
    Index start = 0;
  };

  /// What a forward pass writes.
  struct Results {
    int value = none;
    int saved = none;
  };

  struct NodeBuffers {
    Results first;
    /// As the backward pass finds them: the same, unless they are recomputed.
    Results late;
    int gradient = none;
    /// Each shard's, with `padded` room for one parameter after another.
    int parameter_gradients = none;
    std::vector<GradientTarget> input_gradients;
  };

  MemoryPlan(const Model& model, const Partition& partition);

  /// Whole cache lines, and spare ones that keep neighbours from the same places in the cache.
  static Index padded(Index floats) { return (floats / 16 + 3) * 16; }

  const Timetable& timetable() const { return timetable_; }
  const NodeBuffers& operator[](int node) const { return nodes_[node]; }
  /// Where the loss of one of the model's wanted outputs writes its gradient.
  const GradientTarget& output(int number) const { return outputs_[number]; }
  const std::vector<BufferSpec>& buffers() const { return buffers_; }
  Index batch_floats() const { return batch_floats_; }
  Index worker_floats() const { return worker_floats_; }

 private:
  /// Room that is held between two moments. Nodes refer to leases until those have their buffers.
  struct Lease {
    RowLayout layout;
    int from;
    int until;
    int first_stage;
  };

  /// The last moment at which each node's values are read, as they first were and as recomputed.
  void find_last_readers();
  void plan_forward(int position, int now, Results NodeBuffers::*results);
  void plan_losses(int now);
  void plan_backward(int position, int now);
  static RowLayout layout_of(const Node& node) { return {node.shape.size(), node.lengths}; }
  int acquire(RowLayout layout, int now, int until);
  void assign_buffers();

  const Model& model_;
  const Partition& partition_;
  Timetable timetable_;
  std::vector<NodeBuffers> nodes_;
  std::vector<GradientTarget> outputs_;
  std::vector<int> first_read_until_;
  std::vector<int> late_read_until_;
  /// In the order of their starts.
  std::vector<Lease> leases_;
  std::vector<BufferSpec> buffers_;
  Index batch_floats_ = 0;
  Index worker_floats_ = 0;
};

}  // namespace netkiln
