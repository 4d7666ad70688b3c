#include "engine/memory_plan.hpp"

#include <algorithm>

namespace netkiln {

MemoryPlan::MemoryPlan(const Model& model, const Partition& partition)
    : nodes_(model.nodes().size()) {
  for (const Node& node : model.nodes()) {
    owners_.push_back(node.setup.is_view ? owners_[node.inputs[0]]
                                         : static_cast<int>(owners_.size()));
  }
  plan_forward(model, partition);
  const int count = static_cast<int>(nodes_.size());
  const int output = owners_.back();
  nodes_[output].gradient =
      acquire(model.output().shape.size(), count,
              std::max(count, last_use(model.nodes()[output], partition, output)));
  nodes_.back().gradient = nodes_[output].gradient;
  for (int position = count - 1; position >= 0; --position) {
    if (partition.needs_gradient[position] && owners_[position] == position) {
      plan_backward(model, partition, position);
    }
  }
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
  needed_until[owners_.back()] = last_moment();

  for (int position = 0; position < count; ++position) {
    const Node& node = model.nodes()[position];
    NodeBuffers& buffers = nodes_[position];
    if (node.setup.is_view) {
      buffers.value = nodes_[owners_[position]].value;
      continue;
    }
    const int first = node.inputs.empty() ? none : nodes_[node.inputs[0]].value;
    const auto is_first = [&](int input) { return nodes_[input].value == first; };
    if (node.setup.in_place && held_until_[first] == position &&
        widths_[first] == node.shape.size() && std::ranges::count_if(node.inputs, is_first) == 1) {
      buffers.value = first;
      held_until_[first] = needed_until[position];
    } else {
      buffers.value = acquire(node.shape.size(), position, needed_until[position]);
    }
    if (node.setup.saved_per_row > 0) {
      buffers.saved =
          acquire(node.setup.saved_per_row, position, last_use(node, partition, position));
    }
  }
}

void MemoryPlan::plan_backward(const Model& model, const Partition& partition, int position) {
  const Node& node = model.nodes()[position];
  const int now = backward_moment(position);
  std::vector<GradientTarget>& targets = nodes_[position].input_gradients;
  for (const int input : node.inputs) {
    const int owner = owners_[input];
    const Index width = model.nodes()[owner].shape.size();
    const bool wanted = partition.needs_gradient[owner];
    if (!wanted && node.setup.skips_unwanted_gradients) {
      targets.emplace_back();
      continue;
    }
    const bool writes_first = wanted && nodes_[owner].gradient == none;
    const int until = writes_first ? last_use(model.nodes()[owner], partition, owner) : now;
    int buffer = nodes_[position].gradient;
    if (node.setup.in_place && targets.empty() && held_until_[buffer] == now &&
        widths_[buffer] == width) {
      held_until_[buffer] = until;
    } else {
      buffer = acquire(width, now, until);
    }
    targets.push_back({buffer, nodes_[owner].gradient});
    if (writes_first) {
      nodes_[owner].gradient = buffer;
    }
  }
}

int MemoryPlan::acquire(Index width, int now, int until) {
  // The buffer that was freed last is the likeliest to be in the cache.
  int best = none;
  for (int buffer = 0; buffer < std::ssize(widths_); ++buffer) {
    if (widths_[buffer] == width && held_until_[buffer] < now &&
        (best == none || held_until_[buffer] > held_until_[best])) {
      best = buffer;
    }
  }
  if (best == none) {
    best = static_cast<int>(widths_.size());
    widths_.push_back(width);
    held_until_.push_back(until);
  }
  held_until_[best] = until;
  return best;
}

double MemoryPlan::bytes_per_row() const {
  double floats = 0;
  for (const Index width : widths_) {
    floats += static_cast<double>(width);
  }
  return floats * sizeof(float);
}

}  // namespace netkiln
