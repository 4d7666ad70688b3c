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

  /// See Pass::past. Without micro-batches, all its rows are then ready to run.
  void begin_batch(Index rows, Index step, Index past = 0);
  /// Gives an uneven input, and all that follows from it, the lengths of the batch's rows.
  void set_lengths(int input, std::span<const Index> lengths);
  /// Moves on to as many of the next rows as there is room for.
  void next_micro_batch();
  Index step() const { return step_; }
  RowRange batch() const { return {0, rows_}; }
  /// The rows in flight. A layer's "whole batch" is these, and all are counted from the batch's
  /// first.
  RowRange micro_batch() const { return micro_batch_; }
  bool is_last_micro_batch() const { return micro_batch_.first + micro_batch_.count == rows_; }
  /// A short micro-batch leaves the last shards empty.
  RowRange shard(int number) const {
    return {shard_starts_[number], shard_starts_[number + 1] - shard_starts_[number]};
  }
  int filled_shards() const { return filled_shards_; }
  const Timetable& timetable() const { return plan_.timetable(); }
  /// The first of so many that no one else has. See Pass::stamp.
  static std::uint64_t take_stamps(std::uint64_t count);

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
    return view(plan_[node].first.value, rows, worker);
  }
  /// The micro-batch's, where this node writes it for its first input.
  Tensor input_gradient(int node) const {
    return view(plan_[node].input_gradients[0].buffer, micro_batch_, 0);
  }
  Tensor output_gradient(int output, RowRange rows, int worker) const {
    return view(plan_.output(output).buffer, rows, worker);
  }
  /// Adds it to that of an earlier head on the same layer.
  void merge_output_gradient(int output, RowRange rows, int worker) const {
    merge(plan_.output(output), rows, worker);
  }

  enum class Direction { forward, recompute, backward };
  /// Valid until the worker's next call.
  Pass pass(int node, RowRange rows, int worker, Direction direction = Direction::forward);
  bool packs(int node) const {
    const NodeMemory& own = nodes_[node];
    return own.packed.size() + own.rounded.size() + own.rounded_for_backward.size() > 0;
  }
  /// For Layer::pack.
  Pass packing_pass(int node, int worker);
  /// The same with the gradients of the output and the inputs.
  Pass backward_pass(int node, RowRange rows, int worker);
  /// Adds the input gradients that a node wrote aside to those of the inputs' other readers.
  void merge_gradients(int node, RowRange rows, int worker) const;
  bool has_gradients_to_merge(int node) const;

  /// One shard's gradient of each parameter. Empty where the layer is not to compute them.
  std::span<const std::span<float>> shard_gradients(int node, int shard) const;

  void release_values();

  std::span<double> shard_sums(int node, int shard);
  void send_sums(int node);
  void total_sums(int node, Direction direction);

  /// Those of the whole batch that a node's pass in this direction may read.
  std::vector<int> buffers_read(int node, Direction direction) const;
  Tensor view(int buffer, RowRange rows, int worker) const;

  /// Whether the nodes that serve a loss run for this batch.
  bool is_scored = false;
  /// Whose weights are packed for it: `changed` are those that training may change.
  enum class Packing { all, changed, none };
  Packing packing = Packing::all;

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
  const MemoryPlan::Results& results(int node, Direction direction) const {
    return direction == Direction::forward ? plan_[node].first : plan_[node].late;
  }
  void begin_micro_batch();
  bool fits_in_shard(RowRange rows) const;
  void merge(const MemoryPlan::GradientTarget& target, RowRange rows, int worker) const;

  const Model& model_;
  const Partition& partition_;
  Precision precision_;
  Team* team_;
  MemoryPlan plan_;
  /// The batch's buffers and then each worker's lie in one piece, which is large enough for huge
  /// pages.
  Buffer buffers_;
  std::vector<NodeMemory> nodes_;
  std::vector<WorkerMemory> workers_;
  /// For each of the model's Lengths, the running totals of the batch's.
  std::vector<std::vector<Index>> totals_;
  Index rows_ = 0;
  RowRange micro_batch_;
  /// Where each shard's rows start, and where the last one's end.
  std::vector<Index> shard_starts_;
  int filled_shards_ = 0;
  int first_shard_ = 0;
  int own_shards_ = 0;
  Index step_ = 0;
  std::uint64_t first_stamp_ = 0;
  Index past_ = 0;
};

}  // namespace netkiln
