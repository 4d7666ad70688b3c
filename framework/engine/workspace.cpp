#include "engine/workspace.hpp"

#include <algorithm>
#include <atomic>
#include <netkiln/vectorize.hpp>

#include "formula/layers/derived_layer.hpp"

namespace netkiln {
namespace {

/// Spare entries keep the workers' small arrays off each other's cache lines.
constexpr std::size_t spare_entries = 8;

Index packed_floats(const Model& model, const Partition& partition, int position) {
  const LayerSetup& setup = model.nodes()[position].setup;
  if (partition.slicings[position].packs_in_slices) {
    return 0;
  }
  return setup.packed - (partition.needs_gradient[position] ? 0 : setup.packed_for_backward);
}

struct RoundedFloats {
  Index forward = 0;
  Index backward = 0;
};

/// A slice of weights that change is read once in each direction, and so is rounded as it is read.
RoundedFloats rounded_floats(const Model& model, const Partition& partition, int position,
                             Precision precision) {
  const Node& node = model.nodes()[position];
  const Slicing& slicing = partition.slicings[position];
  if (precision != Precision::int16 || node.setup.rounded == 0) {
    return {};
  }
  const bool changes = partition.training && node.learns();
  const auto* sliced = dynamic_cast<const SlicedLayer*>(node.layer.get());
  const bool goes_back = partition.inputs_need_gradient(node) ||
                         (changes && sliced != nullptr && sliced->prepares_tiles());
  return {changes && slicing.forward > 0 ? 0 : node.setup.rounded,
          !goes_back || (changes && slicing.backward > 0) ? 0 : node.setup.rounded};
}

double scratch_floats(const Model& model, const Partition& partition) {
  double most = 0;
  for (std::size_t i = 0; i < model.nodes().size(); ++i) {
    const Node& node = model.nodes()[i];
    const bool sees_whole_batch =
        node.keeps_state() || dynamic_cast<const SlicedLayer*>(node.layer.get()) != nullptr;
    const int lengths = node.inputs.empty() ? even_rows : model.nodes()[node.inputs[0]].lengths;
    const auto rows =
        static_cast<double>(
            (sees_whole_batch ? partition.micro_batch : partition.shard).of(lengths)) *
        static_cast<double>(node.input_steps);
    most = std::max(most, static_cast<double>(node.setup.scratch) +
                              rows * static_cast<double>(node.setup.scratch_per_row));
  }
  return most;
}

/// What a thread keeps for the blocks of formulas.
double formula_floats(const Model& model, const Partition& partition) {
  double most = 0;
  for (const Node& node : model.nodes()) {
    if (node.derived != nullptr) {
      most = std::max(most, node.derived->working_floats(partition.batch_rows, partition.training));
    }
  }
  return most;
}

/// Even rows lie whole, but a layer that sees sequences gets a row for each of their steps.
Tensor by_step(Tensor values, const Sequences& sequences) {
  return sequences.most == 1 || sequences.totals != nullptr
             ? values
             : Tensor{values.data, values.rows * sequences.most, values.width / sequences.most};
}

}  // namespace

double Workspace::bytes(const Model& model, const Partition& partition, int workers,
                        Precision precision) {
  const MemoryPlan plan(model, partition);
  double floats = static_cast<double>(plan.batch_floats()) +
                  (static_cast<double>(plan.worker_floats()) + scratch_floats(model, partition) +
                   formula_floats(model, partition)) *
                      workers;
  for (int position = 0; position < std::ssize(model.nodes()); ++position) {
    const RoundedFloats rounded = rounded_floats(model, partition, position, precision);
    floats += static_cast<double>(packed_floats(model, partition, position) + rounded.forward +
                                  rounded.backward);
  }
  return floats * sizeof(float);
}

Workspace::Workspace(const Model& model, const Partition& partition, Index seed, int workers,
                     Precision precision, Team* team)
    : model_(model),
      partition_(partition),
      precision_(precision),
      team_(team),
      plan_(model, partition),
      buffers_(plan_.batch_floats() + plan_.worker_floats() * workers),
      workers_(workers),
      totals_(model.lengths().size(), std::vector<Index>(partition.batch_rows + 1)),
      shard_starts_(partition.shards + 1) {
  std::size_t most_inputs = 0;
  for (int position = 0; position < std::ssize(model.nodes()); ++position) {
    nodes_.push_back(allocate_node(position, seed));
    most_inputs = std::max(most_inputs, model.nodes()[position].inputs.size());
  }
  for (WorkerMemory& worker : workers_) {
    worker.inputs.resize(most_inputs + spare_entries);
    worker.input_sequences.resize(most_inputs + spare_entries);
    worker.input_gradients.resize(most_inputs + spare_entries);
    worker.scratch = Buffer(static_cast<Index>(scratch_floats(model, partition)));
  }
}

Workspace::NodeMemory Workspace::allocate_node(int position, Index seed) {
  const Node& node = model_.nodes()[position];
  const RoundedFloats rounded = rounded_floats(model_, partition_, position, precision_);
  // A formula's draws have keys of their own, since several nodes may compute the same one.
  NodeMemory memory{Random(seed, "layer", node.derived != nullptr ? "" : node.name),
                    Buffer(packed_floats(model_, partition_, position)),
                    Buffer(node.setup.is_generating ? node.setup.kept.value_or(0) : 0),
                    Buffer(rounded.forward), Buffer(rounded.backward)};
  if (partition_.training && !node.frozen) {
    memory.sums.resize(node.setup.batch_sums);
    memory.gradient_sums = memory.sums;
    memory.shard_sums.assign(partition_.shards, memory.sums);
  }
  memory.shard_gradients.resize(partition_.shards);
  const int buffer = plan_[position].parameter_gradients;
  for (int shard = 0; buffer != MemoryPlan::none && shard < partition_.shards; ++shard) {
    const MemoryPlan::BufferSpec& spec = plan_.buffers()[buffer];
    float* next = buffers_.data() + spec.start + shard * spec.layout.width;
    for (const ParameterSpec& parameter : node.setup.parameters) {
      const Index size = parameter.learned ? parameter.shape.size() : 0;
      memory.shard_gradients[shard].emplace_back(next, size);
      next += MemoryPlan::padded(size);
    }
  }
  return memory;
}

void Workspace::release_values() {
  buffers_ = {};
  for (NodeMemory& node : nodes_) {
    node.packed = {};
    node.rounded = {};
    node.rounded_for_backward = {};
  }
}

std::uint64_t Workspace::take_stamps(std::uint64_t count) {
  static std::atomic<std::uint64_t> next_stamp = 1;
  return next_stamp.fetch_add(count);
}

void Workspace::begin_batch(Index rows, Index step, Index past) {
  past_ = past;
  rows_ = rows;
  step_ = step;
  for (NodeMemory& node : nodes_) {
    node.step_random = node.random.fork(step);
  }
  micro_batch_ = {};
  if (!partition_.has_micro_batches()) {
    for (int number = 0; number <= partition_.shards; ++number) {
      shard_starts_[number] = std::min(number * partition_.shard.rows, rows);
    }
    begin_micro_batch();
  }
}

bool Workspace::fits_in_shard(RowRange rows) const {
  for (int lengths = 0; lengths < std::ssize(totals_); ++lengths) {
    if (const Sequences own = sequences(lengths, 1, rows);
        own.steps() > partition_.shard.longest_rows * own.most) {
      return false;
    }
  }
  return true;
}

void Workspace::next_micro_batch() {
  if (!partition_.has_micro_batches()) {
    return;
  }
  Index next = shard_starts_[0] = micro_batch_.first + micro_batch_.count;
  const Index end = std::min(rows_, next + partition_.micro_batch.rows);
  for (int number = 0; number < partition_.shards; ++number) {
    const int left = partition_.shards - number;
    Index count = std::min(partition_.shard.rows, (end - next + left - 1) / left);
    while (!fits_in_shard({next, count})) {
      --count;
    }
    shard_starts_[number + 1] = next += count;
  }
  begin_micro_batch();
}

void Workspace::begin_micro_batch() {
  micro_batch_ = {shard_starts_.front(), shard_starts_.back() - shard_starts_.front()};
  own_shards_ = filled_shards_ = static_cast<int>(
      std::ranges::find(shard_starts_, shard_starts_.back()) - shard_starts_.begin());
  if (team_ != nullptr) {
    first_shard_ = owners().first_of(team_->rank());
    own_shards_ = owners().first_of(team_->rank() + 1) - first_shard_;
  }
  first_stamp_ = take_stamps(2 * nodes_.size());
}

void Workspace::set_lengths(int input, std::span<const Index> lengths) {
  for (std::size_t number = 0; number < totals_.size(); ++number) {
    const Lengths& source = model_.lengths()[number];
    for (Index row = 0; source.input == input && row < rows_; ++row) {
      totals_[number][row + 1] = totals_[number][row] + source.by_input_length.at(lengths[row]);
    }
  }
}

RowRange Workspace::rows_of(int process) const {
  const Index first = shard_starts_[owners().first_of(process)];
  return {first, shard_starts_[owners().first_of(process + 1)] - first};
}

int Workspace::most_own_shards() const {
  return ShardOwners{partition_.shards, team_ != nullptr ? team_->size() : 1}.first_of(1);
}

std::vector<int> Workspace::buffers_read(int node, Direction direction) const {
  const Node& reader = model_.nodes()[node];
  std::vector<int> buffers;
  if (direction == Direction::backward) {
    buffers = {plan_[node].gradient, plan_[node].late.saved,
               reader.setup.backward_reads_output ? plan_[node].late.value : MemoryPlan::none};
  }
  for (const int input : reader.inputs) {
    if (direction != Direction::backward || Partition::backward_reads_input(reader)) {
      buffers.push_back(results(input, direction).value);
    }
  }
  std::erase_if(buffers, [this](int buffer) {
    return buffer == MemoryPlan::none || plan_.buffers()[buffer].is_local;
  });
  return buffers;
}

Tensor Workspace::view(int buffer, RowRange rows, int worker) const {
  if (buffer == MemoryPlan::none) {
    return {};
  }
  const auto [layout, is_local, start] = plan_.buffers()[buffer];
  const Sequences steps = sequences(layout.lengths, 1, rows);
  const Index width = layout.lengths == even_rows ? layout.width : layout.width / steps.most;
  if (!is_local) {
    const Index before =
        steps.first_step() - sequences(layout.lengths, 1, micro_batch_).first_step();
    return {buffers_.data() + start + before * width, steps.steps(), width};
  }
  // A pass over the whole batch has no use for a local buffer, and would not fit in it.
  float* own = buffers_.data() + plan_.batch_floats() + worker * plan_.worker_floats() + start;
  return {rows.count <= partition_.shard.rows ? own : nullptr, steps.steps(), width};
}

// Inlined whole, since handing its views from call to call is a tenth of a tiny model's step.
[[gnu::flatten]] Pass Workspace::pass(int node, RowRange rows, int worker, Direction direction) {
  const Node& owner = model_.nodes()[node];
  const NodeMemory& memory = nodes_[node];
  WorkerMemory& own = workers_[worker];
  const int lengths = model_.nodes()[owner.inputs[0]].lengths;
  const Sequences in = sequences(lengths, owner.input_steps, rows);
  const Sequences out = sequences(owner.lengths, owner.output_steps, rows);
  for (std::size_t i = 0; i < owner.inputs.size(); ++i) {
    own.inputs[i] = by_step(view(results(owner.inputs[i], direction).value, rows, worker), in);
  }
  for (std::size_t i = 0; owner.derived != nullptr && i < owner.inputs.size(); ++i) {
    own.input_sequences[i] = sequences(model_.nodes()[owner.inputs[i]].lengths, 1, rows);
  }
  return {.rows = in.steps(),
          .first_row = in.first_step(),
          .batch_rows = sequences(lengths, owner.input_steps, batch()).steps(),
          .training = partition_.training,
          .frozen = owner.frozen,
          .precision = precision_,
          .sparse_gradient = partition_.sparse_gradient[node],
          // A worker's own buffers hold one shard after another.
          .stamp = rows.count == micro_batch_.count ? first_stamp_ + 2 * node : 0,
          .random = memory.step_random,
          .inputs = {own.inputs.data(), owner.inputs.size()},
          .output = by_step(view(results(node, direction).value, rows, worker), out),
          .parameters = owner.parameters,
          .saved = by_step(view(results(node, direction).saved, rows, worker), in),
          .scratch = own.scratch.all().first(std::min(
              own.scratch.size(), owner.setup.scratch + in.steps() * owner.setup.scratch_per_row)),
          .packed = memory.packed.all(),
          .rounded = memory.rounded.all(),
          .rounded_for_backward = memory.rounded_for_backward.all(),
          .sums = memory.sums,
          .gradient_sums = memory.gradient_sums,
          .sequences = in,
          .output_sequences = out,
          .input_sequences = own.input_sequences,
          .past = past_,
          .kept = memory.kept.all()};
}

Pass Workspace::packing_pass(int node, int worker) {
  Pass result = pass(node, micro_batch_, worker);
  result.training =
      result.training && std::ssize(result.packed) == model_.nodes()[node].setup.packed;
  return result;
}

[[gnu::flatten]] Pass Workspace::backward_pass(int node, RowRange rows, int worker) {
  Pass result = pass(node, rows, worker, Direction::backward);
  const auto& targets = plan_[node].input_gradients;
  std::vector<Tensor>& gradients = workers_[worker].input_gradients;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    gradients[i] = by_step(view(targets[i].buffer, rows, worker), result.sequences);
  }
  result.stamp += result.stamp == 0 ? 0 : 1;
  result.output_gradient =
      by_step(view(plan_[node].gradient, rows, worker), result.output_sequences);
  result.input_gradients = {gradients.data(), targets.size()};
  return result;
}

bool Workspace::has_gradients_to_merge(int node) const {
  return std::ranges::any_of(plan_[node].input_gradients,
                             [](const auto& target) { return target.total != MemoryPlan::none; });
}

void Workspace::merge(const MemoryPlan::GradientTarget& target, RowRange rows, int worker) const {
  if (const Tensor total = view(target.total, rows, worker); !total.empty()) {
    for_each_index(total.size(), [total, part = view(target.buffer, rows, worker)](Index i) {
      total[i] += part[i];
    });
  }
}

void Workspace::merge_gradients(int node, RowRange rows, int worker) const {
  for (const MemoryPlan::GradientTarget& target : plan_[node].input_gradients) {
    merge(target, rows, worker);
  }
}

std::span<const std::span<float>> Workspace::shard_gradients(int node, int shard) const {
  return nodes_[node].shard_gradients[shard];
}

std::span<double> Workspace::shard_sums(int node, int shard) {
  return nodes_[node].shard_sums[shard];
}

void Workspace::send_sums(int node) {
  for (int shard = 0; shard < filled_shards(); ++shard) {
    team_->send(owners()(shard), Team::everyone, shard_sums(node, shard));
  }
}

void Workspace::total_sums(int node, Direction direction) {
  NodeMemory& memory = nodes_[node];
  std::vector<double>& totals =
      direction == Direction::forward ? memory.sums : memory.gradient_sums;
  add_shards(
      filled_shards(), [&](int shard) { return memory.shard_sums[shard].data(); },
      std::span(totals));
}

}  // namespace netkiln
