#include "engine/workspace.hpp"

#include <algorithm>
#include <atomic>
#include <netkiln/vectorize.hpp>

#include "formula/layers/derived_layer.hpp"

namespace netkiln {
namespace {

/// Spare entries keep the workers' small arrays off each other's cache lines.
constexpr std::size_t spare_entries = 8;

/// A frozen layer that cannot skip its parameters' gradients gets room for them too.
bool has_shard_gradients(const Model& model, const Partition& partition, int position) {
  const Node& node = model.nodes()[position];
  return partition.needs_gradient[position] && !partition.tiled(position) &&
         (node.learns() || !node.setup.skips_unwanted_gradients);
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
    const auto rows =
        static_cast<double>(sees_whole_batch ? partition.batch_rows : partition.shard_rows) *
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
  double bytes = (scratch_floats(model, partition) + formula_floats(model, partition)) *
                 sizeof(float) * workers;
  const MemoryPlan plan(model, partition);
  for (const auto& [layout, is_local] : plan.buffers()) {
    const Index rows = is_local ? partition.shard_rows * workers : partition.batch_rows;
    bytes += static_cast<double>(rows) * static_cast<double>(layout.width) * sizeof(float);
  }
  for (int position = 0; position < std::ssize(model.nodes()); ++position) {
    const Node& node = model.nodes()[position];
    const RoundedFloats rounded = rounded_floats(model, partition, position, precision);
    bytes +=
        static_cast<double>(node.setup.packed + rounded.forward + rounded.backward) * sizeof(float);
    bytes += has_shard_gradients(model, partition, position)
                 ? node.weight_bytes() * partition.shards
                 : 0;
  }
  return bytes;
}

Workspace::Workspace(const Model& model, const Partition& partition, Index seed, int workers,
                     Precision precision, Team* team)
    : model_(model),
      partition_(partition),
      precision_(precision),
      team_(team),
      plan_(model, partition),
      workers_(workers),
      totals_(model.lengths().size(), std::vector<Index>(partition.batch_rows + 1)) {
  constexpr Index line = 16;
  Index floats = 0;
  for (const auto& [layout, is_local] : plan_.buffers()) {
    const Index size = layout.width * (is_local ? partition.shard_rows : partition.batch_rows);
    for (Index& start : buffer_starts_.emplace_back(is_local ? workers : 1)) {
      start = floats;
      // The spare lines keep neighbours from the same places in the cache.
      floats += (size / line + 3) * line;
    }
  }
  buffers_ = Buffer(floats);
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
                    Buffer(node.setup.packed),
                    Buffer(node.setup.is_generating ? node.setup.kept.value_or(0) : 0),
                    Buffer(rounded.forward), Buffer(rounded.backward)};
  if (partition_.training && !node.frozen) {
    memory.sums.resize(node.setup.batch_sums);
    memory.gradient_sums = memory.sums;
    memory.shard_sums.assign(partition_.shards, memory.sums);
  }
  memory.shard_gradients.resize(partition_.shards);
  if (has_shard_gradients(model_, partition_, position)) {
    for (auto& gradients : memory.shard_gradients) {
      for (const ParameterSpec& parameter : node.setup.parameters) {
        gradients.push_back(
            gradient_storage_.emplace_back(parameter.learned ? parameter.shape.size() : 0).all());
      }
    }
  }
  return memory;
}

void Workspace::begin_batch(Index rows, Index step, Index past) {
  past_ = past;
  rows_ = rows;
  step_ = step;
  own_shards_ = filled_shards();
  if (team_ != nullptr) {
    first_shard_ = owners().first_of(team_->rank());
    own_shards_ = owners().first_of(team_->rank() + 1) - first_shard_;
  }
  for (NodeMemory& node : nodes_) {
    node.step_random = node.random.fork(step);
  }
  static std::atomic<std::uint64_t> next_stamp = 1;
  first_stamp_ = next_stamp.fetch_add(2 * nodes_.size());
}

void Workspace::set_lengths(int input, std::span<const Index> lengths) {
  for (std::size_t number = 0; number < totals_.size(); ++number) {
    const Lengths& source = model_.lengths()[number];
    for (Index row = 0; source.input == input && row < rows_; ++row) {
      totals_[number][row + 1] = totals_[number][row] + source.by_input_length.at(lengths[row]);
    }
  }
}

RowRange Workspace::shard(int number) const {
  const Index first = std::min(number * partition_.shard_rows, rows_);
  return {first, std::min(partition_.shard_rows, rows_ - first)};
}

int Workspace::filled_shards() const {
  return static_cast<int>((rows_ + partition_.shard_rows - 1) / partition_.shard_rows);
}

RowRange Workspace::rows_of(int process) const {
  const Index first = shard(owners().first_of(process)).first;
  return {first, shard(owners().first_of(process + 1)).first - first};
}

int Workspace::most_own_shards() const {
  return ShardOwners{partition_.shards, team_ != nullptr ? team_->size() : 1}.first_of(1);
}

std::vector<int> Workspace::buffers_read(int node, Direction direction) const {
  const Node& reader = model_.nodes()[node];
  std::vector<int> buffers;
  if (direction == Direction::backward) {
    buffers = {plan_[node].gradient, plan_[node].saved,
               reader.setup.backward_reads_output ? plan_[node].value : MemoryPlan::none};
  }
  for (const int input : reader.inputs) {
    if (direction == Direction::forward || reader.setup.backward_reads_input) {
      buffers.push_back(plan_[input].value);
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
  const auto [layout, is_local] = plan_.buffers()[buffer];
  const Sequences steps = sequences(layout.lengths, 1, rows);
  const Index width = layout.lengths == even_rows ? layout.width : layout.width / steps.most;
  if (!is_local) {
    return {buffers_.data() + buffer_starts_[buffer][0] + steps.first_step() * width, steps.steps(),
            width};
  }
  // A pass over the whole batch has no use for a local buffer, and would not fit in it.
  return {rows.count <= partition_.shard_rows ? buffers_.data() + buffer_starts_[buffer][worker]
                                              : nullptr,
          steps.steps(), width};
}

// Inlined whole, since handing its views from call to call is a tenth of a tiny model's step.
[[gnu::flatten]] Pass Workspace::pass(int node, RowRange rows, int worker) {
  const Node& owner = model_.nodes()[node];
  const NodeMemory& memory = nodes_[node];
  WorkerMemory& own = workers_[worker];
  const int lengths = model_.nodes()[owner.inputs[0]].lengths;
  const Sequences in = sequences(lengths, owner.input_steps, rows);
  const Sequences out = sequences(owner.lengths, owner.output_steps, rows);
  for (std::size_t i = 0; i < owner.inputs.size(); ++i) {
    own.inputs[i] = by_step(value(owner.inputs[i], rows, worker), in);
  }
  for (std::size_t i = 0; owner.derived != nullptr && i < owner.inputs.size(); ++i) {
    own.input_sequences[i] = sequences(model_.nodes()[owner.inputs[i]].lengths, 1, rows);
  }
  return {.rows = in.steps(),
          .first_row = in.first_step(),
          .batch_rows = sequences(lengths, owner.input_steps, whole_batch()).steps(),
          .training = partition_.training,
          .frozen = owner.frozen,
          .precision = precision_,
          .sparse_gradient = partition_.sparse_gradient[node],
          // A worker's own buffers hold one shard after another.
          .stamp = rows.count == rows_ ? first_stamp_ + 2 * node : 0,
          .random = memory.step_random,
          .inputs = {own.inputs.data(), owner.inputs.size()},
          .output = by_step(value(node, rows, worker), out),
          .parameters = owner.parameters,
          .saved = by_step(view(plan_[node].saved, rows, worker), in),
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

[[gnu::flatten]] Pass Workspace::backward_pass(int node, RowRange rows, int worker) {
  Pass result = pass(node, rows, worker);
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
