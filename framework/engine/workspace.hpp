#pragma once

#include <vector>

#include "engine/memory_plan.hpp"

namespace netkiln {

struct RowRange {
  Index first = 0;
  Index count = 0;
};

/// All the memory of a batch in flight, and the views of it that layers receive.
class Workspace {
 public:
  Workspace(const Model& model, const Partition& partition, Index seed, int workers,
            Precision precision);

  /// What a workspace would allocate.
  static double bytes(const Model& model, const Partition& partition, int workers);

  void begin_batch(Index rows, Index step);
  Index step() const { return step_; }
  RowRange whole_batch() const { return {0, rows_}; }
  /// A short batch leaves the last shards empty.
  RowRange shard(int number) const;
  int filled_shards() const;

  Tensor value(int node, RowRange rows, int worker) const {
    return view(plan_[node].value, rows, worker);
  }
  Tensor output_gradient(int output, RowRange rows, int worker) const {
    return view(plan_.output(output).buffer, rows, worker);
  }
  /// Adds it to that of an earlier head on the same layer.
  void merge_output_gradient(int output, RowRange rows, int worker) const {
    merge(plan_.output(output), rows, worker);
  }

  /// Valid until the worker's next call.
  Pass pass(int node, RowRange rows, int worker);
  /// The same with the gradients of the output and the inputs.
  Pass backward_pass(int node, RowRange rows, int worker);
  /// Adds the input gradients that a node wrote aside to those of the inputs' other readers.
  void merge_gradients(int node, RowRange rows, int worker) const;
  bool has_gradients_to_merge(int node) const;

  /// One shard's gradient of each parameter. Empty where the layer is not to compute them.
  std::span<const std::span<float>> shard_gradients(int node, int shard) const;

  enum class Direction { forward, backward };
  std::span<double> shard_sums(int node, int shard);
  void total_sums(int node, Direction direction);

 private:
  struct NodeMemory {
    Random random;
    Buffer packed;
    std::vector<std::vector<std::span<float>>> shard_gradients;
    std::vector<std::vector<double>> shard_sums;
    std::vector<double> sums;
    std::vector<double> gradient_sums;
    Random step_random;
  };

  struct alignas(64) WorkerMemory {
    std::vector<ConstTensor> inputs;
    std::vector<Tensor> input_gradients;
    Buffer scratch;
  };

  NodeMemory allocate_node(int position, Index seed);
  void merge(const MemoryPlan::GradientTarget& target, RowRange rows, int worker) const;
  Tensor view(int buffer, RowRange rows, int worker) const;

  const Model& model_;
  const Partition& partition_;
  Precision precision_;
  MemoryPlan plan_;
  /// For each of the plan's buffers: the batch's one, or if it is local each worker's.
  std::vector<std::vector<Buffer>> buffers_;
  std::vector<Buffer> gradient_storage_;
  std::vector<NodeMemory> nodes_;
  std::vector<WorkerMemory> workers_;
  Index rows_ = 0;
  Index step_ = 0;
  std::uint64_t first_stamp_ = 0;
};

}  // namespace netkiln
