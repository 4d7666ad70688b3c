#include "engine/timetable.hpp"

#include <algorithm>
#include <set>

#include "engine/recomputation.hpp"

namespace netkiln {
namespace {

// Shares of the budget.
constexpr double lean_share = 0.25;
/// What waits for an update is freed by one once it is this much, if there are tasks for many
/// threads, or else at four times as much.
constexpr double waiting_share = 0.1;
constexpr Index enough_update_tasks = 16;

/// What a node holds from its backward pass until its parameters' gradients are known.
double waiting_bytes(const Model& model, const Partition& partition, int position) {
  const Node& node = model.nodes()[position];
  if (!partition.training || !node.learns() || position == partition.chunked) {
    return 0;
  }
  if (!partition.tiled(position)) {
    return node.weight_bytes() * partition.shards;
  }
  const Node& input = model.nodes()[node.inputs[0]];
  return static_cast<double>(node.shape.size() + input.shape.size()) * sizeof(float) *
         static_cast<double>(partition.micro_batch.of(input.lengths));
}

}  // namespace

Timetable::Timetable(const Model& model, const Partition& partition)
    : is_dropped_(dropped_values(model, partition)),
      recomputed_at_(model.nodes().size(), never),
      backward_at_(recomputed_at_),
      updated_at_(recomputed_at_),
      last_read_at_(recomputed_at_) {
  double bytes = partition.value_bytes;
  for (int position = 0; position < std::ssize(model.nodes()); ++position) {
    add(Work::forward, position);
    bytes += partition.tiled(position) ? 0 : waiting_bytes(model, partition, position);
  }
  is_lean_ = bytes > lean_share * partition.batching.budget || partition.has_micro_batches() ||
             std::ranges::count(is_dropped_, true) > 0;
  add(Work::loss, 0);
  add_backward(model, partition);
  find_last_reads(model, partition);
  count_stages(model, partition);
}

int Timetable::add(Work work, int node, int end) {
  moments_.push_back({work, node, end});
  return last_moment();
}

void Timetable::add_backward(const Model& model, const Partition& partition) {
  int end = static_cast<int>(model.nodes().size());
  double waiting = 0;
  Index tasks = 0;
  for (int position = end - 1; position >= 0; --position) {
    if (partition.needs_gradient[position] && partition.owners[position] == position) {
      recompute_for(model, partition, position);
      backward_at_[position] = add(Work::backward, position);
      waiting += waiting_bytes(model, partition, position);
      tasks += std::ssize(partition.slicings[position].tiles);
    }
    const double enough =
        waiting_share * partition.batching.budget * (tasks >= enough_update_tasks ? 1 : 4);
    if (position == 0 || (is_lean_ && waiting >= enough)) {
      std::fill(updated_at_.begin() + position, updated_at_.begin() + end,
                add(Work::update, position, end));
      end = position;
      waiting = 0;
      tasks = 0;
    }
  }
}

void Timetable::recompute_for(const Model& model, const Partition& partition, int position) {
  std::set<int> missing;
  const auto ask = [&](int node) {
    if (const int owner = partition.owners[node];
        is_dropped_[owner] && recomputed_at_[owner] == never) {
      missing.insert(owner);
    }
  };
  const Node& node = model.nodes()[position];
  if (node.setup.backward_reads_output || node.setup.saved_per_row > 0) {
    ask(position);
  }
  if (Partition::backward_reads_input(node)) {
    std::ranges::for_each(node.inputs, ask);
  }
  // Inputs come before their readers, so going down the set meets all that are added to it.
  for (auto next = missing.end(); next != missing.begin();) {
    std::ranges::for_each(model.nodes()[*--next].inputs, ask);
  }
  for (const int owner : missing) {
    recomputed_at_[owner] = add(Work::recompute, owner);
  }
}

void Timetable::find_last_reads(const Model& model, const Partition& partition) {
  for (int position = 0; position < std::ssize(model.nodes()); ++position) {
    const Node& node = model.nodes()[position];
    for (const int entry : node.table_positions) {
      updated_at_[position] =
          std::max(updated_at_[position], updated_at_[model.parameters()[entry].uses[0].node]);
    }
    last_read_at_[position] = partition.tiled(position) || partition.updates_state_from_rows(node)
                                  ? updated_at_[position]
                                  : backward_at_[position];
  }
}

void Timetable::count_stages(const Model& model, const Partition& partition) {
  int stage = 0;
  for (Moment& moment : moments_) {
    const Slicing& slicing = partition.slicings[moment.node];
    const bool is_backward = moment.work == Work::backward;
    const bool takes_whole_batch =
        moment.work == Work::update || (is_backward ? slicing.backward : slicing.forward) > 0 ||
        (moment.node == partition.chunked && is_backward == partition.needs_gradient[moment.node]);
    const bool sums = (is_backward || moment.work == Work::forward) &&
                      partition.sums_batch(model.nodes()[moment.node]);
    moment.first_stage = stage;
    moment.writing_stage = stage += sums || takes_whole_batch ? 1 : 0;
    // The shards then merge its gradients, or look at its values.
    moment.last_stage = stage += takes_whole_batch ? 1 : 0;
  }
}

}  // namespace netkiln
