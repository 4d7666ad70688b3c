#pragma once

#include <vector>

#include "engine/memory_plan.hpp"
#include "engine/shard_tree.hpp"
#include "support/team.hpp"

namespace netkiln {

struct RowRange {
  Index first = 0;
  Index count = 0;
};

/// All the memory of a batch in flight, and the views of it that layers receive.
class Workspace {
 public:
  Workspace(const Model& model, const Partition& partition, Index seed, int workers,
            Precision precision, Team* team = nullptr);

  /// What a workspace would allocate.
  static double bytes(const Model& model, const Partition& partition, int workers,
                      Precision precision = Precision::f32);

  /// See Pass::past.
  void begin_batch(Index rows, Index step, Index past = 0);
  /// Gives an uneven input, and all that follows from it, the lengths of the batch's rows.
  void set_lengths(int input, std::span<const Index> lengths);
  Index step() const { return step_; }
  Precision precision() const { return precision_; }
  RowRange whole_batch() const { return {0, rows_}; }
  /// A short batch leaves the last shards empty.
  RowRange shard(int number) const;
  int filled_shards() const;

  /// Null if this process does all the work.
  Team* team() const { return team_; }
  ShardOwners owners() const { return {filled_shards(), team_ != nullptr ? team_->size() : 1}; }
  RowRange rows_of(int process) const;
  /// The most shards that this process has, and the number of one of those it has now, or -1.
  int most_own_shards() const;
  int own_shard(int task) const { return task < own_shards_ ? first_shard_ + task : -1; }

  /// Where these rows' steps lie, given a position among the model's Lengths, or for even rows how
  /// many steps each has.
  Sequences sequences(int lengths, Index even_steps, RowRange rows) const {
    return lengths == even_rows
               ? Sequences{rows.count, rows.first, even_steps}
               : Sequences{rows.count, rows.first, model_.lengths()[lengths].most(),
                           &totals_[lengths][rows.first]};
  }

  /// An uneven node's values, and its gradient below, have a row for each step.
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

  void release_values() { buffers_ = {}; }

  enum class Direction { forward, backward };
  std::span<double> shard_sums(int node, int shard);
  void send_sums(int node);
  void total_sums(int node, Direction direction);

  /// Those of the whole batch that a node's pass in this direction may read.
  std::vector<int> buffers_read(int node, Direction direction) const;
  Tensor view(int buffer, RowRange rows, int worker) const;

  /// Whether the nodes that serve a loss run for this batch.
  bool is_scored = false;

 private:
  struct NodeMemory {
    Random random;
    Buffer packed;
    Buffer kept;
    Buffer rounded;
    Buffer rounded_for_backward;
    std::vector<std::vector<std::span<float>>> shard_gradients;
    std::vector<std::vector<double>> shard_sums;
    std::vector<double> sums;
    std::vector<double> gradient_sums;
    Random step_random;
  };

  struct alignas(64) WorkerMemory {
    std::vector<ConstTensor> inputs;
    std::vector<Sequences> input_sequences;
    std::vector<Tensor> input_gradients;
    Buffer scratch;
  };

  NodeMemory allocate_node(int position, Index seed);
  void merge(const MemoryPlan::GradientTarget& target, RowRange rows, int worker) const;

  const Model& model_;
  const Partition& partition_;
  Precision precision_;
  Team* team_;
  MemoryPlan plan_;
  /// The plan's buffers lie in one piece, which is then large enough for huge pages.
  Buffer buffers_;
  /// For each: where the batch's one starts, or if it is local each worker's.
  std::vector<std::vector<Index>> buffer_starts_;
  std::vector<Buffer> gradient_storage_;
  std::vector<NodeMemory> nodes_;
  std::vector<WorkerMemory> workers_;
  /// For each of the model's Lengths, the running totals of the batch's.
  std::vector<std::vector<Index>> totals_;
  Index rows_ = 0;
  int first_shard_ = 0;
  int own_shards_ = 0;
  Index step_ = 0;
  std::uint64_t first_stamp_ = 0;
  Index past_ = 0;
};

}  // namespace netkiln
