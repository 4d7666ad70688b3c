#include "engine/memory_plan.hpp"

#include <algorithm>
#include <limits>
#include <set>

namespace netkiln {

MemoryPlan::MemoryPlan(const Model& model, const Partition& partition)
    : nodes_(model.nodes().size()) {
  for (const Node& node : model.nodes()) {
    owners_.push_back(node.setup.is_view ? owners_[node.inputs[0]]
                                         : static_cast<int>(owners_.size()));
  }
  plan_forward(model, partition);
  const int count = static_cast<int>(nodes_.size());
  for (int number = 0; number < model.wanted_outputs(); ++number) {
    const int owner = owners_[model.scored()[number]];
    const Node& node = model.nodes()[owner];
    const bool writes_first = partition.needs_gradient[owner] && nodes_[owner].gradient == none;
    const int buffer =
        acquire(layout_of(node), count, writes_first ? last_use(node, partition, owner) : count);
    outputs_.push_back({buffer, nodes_[owner].gradient});
    nodes_[owner].gradient = writes_first ? buffer : nodes_[owner].gradient;
  }
  for (int position = count - 1; position >= 0; --position) {
    if (partition.needs_gradient[position] && owners_[position] == position) {
      plan_backward(model, partition, position);
    }
  }
  assign_buffers(model, partition);
}

int MemoryPlan::last_use(const Node& node, const Partition& partition, int position) const {
  if (partition.tiled(position) || (partition.training && node.keeps_state())) {
    return last_moment();
  }
  return partition.needs_gradient[position] ? backward_moment(position) : position;
}

void MemoryPlan::plan_forward(const Model& model, const Partition& partition) {
  const int count = static_cast<int>(nodes_.size());
  std::vector<int> needed_until(count, model.input_count());
  for (int position = model.input_count(); position < count; ++position) {
    const Node& node = model.nodes()[position];
    if (!node.setup.is_view) {
      const int backward = last_use(node, partition, position);
      needed_until[position] = node.setup.backward_reads_output ? backward : position;
      for (const int input : node.inputs) {
        int& until = needed_until[owners_[input]];
        until = std::max(until, node.setup.backward_reads_input ? backward : position);
      }
    }
  }
  for (const std::vector<int>* outputs : {&model.outputs(), &model.scored()}) {
    for (const int output : *outputs) {
      needed_until[owners_[output]] = last_moment();
    }
  }

  for (int position = 0; position < count; ++position) {
    const Node& node = model.nodes()[position];
    NodeBuffers& buffers = nodes_[position];
    if (node.setup.is_view) {
      buffers.value = nodes_[owners_[position]].value;
      continue;
    }
    const int first = node.inputs.empty() ? none : nodes_[node.inputs[0]].value;
    const auto is_first = [&](int input) { return nodes_[input].value == first; };
    if (node.setup.in_place && leases_[first].until == position &&
        leases_[first].layout == layout_of(node) &&
        std::ranges::count_if(node.inputs, is_first) == 1) {
      buffers.value = first;
      leases_[first].until = needed_until[position];
    } else {
      buffers.value = acquire(layout_of(node), position, needed_until[position]);
    }
    if (node.setup.saved_per_row > 0) {
      const RowLayout layout{Shape{node.input_steps, node.setup.saved_per_row}.size(),
                             model.nodes()[node.inputs[0]].lengths};
      buffers.saved = acquire(layout, position, last_use(node, partition, position));
    }
  }
}

void MemoryPlan::plan_backward(const Model& model, const Partition& partition, int position) {
  const Node& node = model.nodes()[position];
  const int now = backward_moment(position);
  std::vector<GradientTarget>& targets = nodes_[position].input_gradients;
  for (const int input : node.inputs) {
    const int owner = owners_[input];
    const RowLayout layout = layout_of(model.nodes()[owner]);
    const bool wanted = partition.needs_gradient[owner];
    if (!wanted && node.setup.skips_unwanted_gradients) {
      targets.emplace_back();
      continue;
    }
    const bool writes_first = wanted && nodes_[owner].gradient == none;
    const int until = writes_first ? last_use(model.nodes()[owner], partition, owner) : now;
    int buffer = nodes_[position].gradient;
    if (node.setup.in_place && targets.empty() && leases_[buffer].until == now &&
        leases_[buffer].layout == layout) {
      leases_[buffer].until = until;
    } else {
      buffer = acquire(layout, now, until);
    }
    targets.push_back({buffer, nodes_[owner].gradient});
    if (writes_first) {
      nodes_[owner].gradient = buffer;
    }
  }
}

int MemoryPlan::acquire(RowLayout layout, int now, int until) {
  leases_.push_back({layout, now, until});
  return static_cast<int>(leases_.size()) - 1;
}

std::vector<int> MemoryPlan::ends_of_tasks(const Model& model, const Partition& partition) const {
  const int count = static_cast<int>(nodes_.size());
  std::vector<int> ends(last_moment() + 1, last_moment());
  // The first moment after this one that not every shard can reach by itself.
  int next = last_moment();
  for (int moment = last_moment() - 1; moment >= 0; --moment) {
    ends[moment] = next;
    if (moment == count) {
      continue;
    }
    const bool forward = moment < count;
    const int position = forward ? moment : backward_moment(moment);
    const Slicing& slicing = partition.slicings[position];
    const bool is_sliced = (forward ? slicing.forward : slicing.backward) > 0;
    const bool waits = partition.sums_batch(model.nodes()[position]);
    next = is_sliced || waits ? moment : next;
    // A layer writes its inputs' gradients only after the wait for its sums.
    ends[moment] = is_sliced || forward ? next : ends[moment];
  }
  return ends;
}

void MemoryPlan::assign_buffers(const Model& model, const Partition& partition) {
  const std::vector<int> ends = ends_of_tasks(model, partition);
  std::vector<int> assigned;
  // The buffers of each kind, by the moment until which they are held and then from the last made.
  std::map<std::tuple<Index, int, bool>, std::set<std::pair<int, int>>> kinds;
  for (const Lease& lease : leases_) {
    const bool is_local = lease.until < ends[lease.from];
    auto& held = kinds[{lease.layout.width, lease.layout.lengths, is_local}];
    // The buffer that was freed last is the likeliest to be in the cache.
    const auto busy = held.lower_bound({lease.from, std::numeric_limits<int>::min()});
    int buffer = static_cast<int>(buffers_.size());
    if (busy == held.begin()) {
      buffers_.push_back({lease.layout, is_local});
    } else {
      buffer = -held.extract(std::prev(busy)).value().second;
    }
    held.emplace(lease.until, -buffer);
    assigned.push_back(buffer);
  }
  const auto resolve = [&](int& lease) { lease = lease == none ? none : assigned[lease]; };
  for (GradientTarget& target : outputs_) {
    resolve(target.buffer);
    resolve(target.total);
  }
  for (NodeBuffers& node : nodes_) {
    resolve(node.value);
    resolve(node.gradient);
    resolve(node.saved);
    for (GradientTarget& target : node.input_gradients) {
      resolve(target.buffer);
      resolve(target.total);
    }
  }
}

}  // namespace netkiln
