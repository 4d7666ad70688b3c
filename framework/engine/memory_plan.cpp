#include "engine/memory_plan.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

namespace netkiln {
namespace {

/// A buffer's floats, and the first and last time at which it needs them.
struct Tenancy {
  int buffer;
  Index size;
  int first;
  int last;
  Index start = 0;
};

/// Gives each the lowest place that is free for all its time, the largest first. Returns the floats
/// that all need together.
Index place_tenancies(std::vector<Tenancy>& all, bool may_overlap) {
  Index end = 0;
  if (!may_overlap) {
    for (Tenancy& tenancy : all) {
      tenancy.start = std::exchange(end, end + tenancy.size);
    }
    return end;
  }
  std::ranges::stable_sort(all, std::greater(), &Tenancy::size);
  // Those that are placed come first, by their starts.
  for (auto next = all.begin(); next != all.end(); ++next) {
    for (auto other = all.begin(); other != next && other->start < next->start + next->size;
         ++other) {
      if (other->first <= next->last && next->first <= other->last) {
        next->start = std::max(next->start, other->start + other->size);
      }
    }
    end = std::max(end, next->start + next->size);
    std::rotate(std::ranges::upper_bound(all.begin(), next, next->start, {}, &Tenancy::start), next,
                next + 1);
  }
  return end;
}

}  // namespace

MemoryPlan::MemoryPlan(const Model& model, const Partition& partition)
    : model_(model),
      partition_(partition),
      timetable_(model, partition),
      nodes_(model.nodes().size()) {
  using Work = Timetable::Work;
  find_last_readers();
  for (int now = 0; now <= timetable_.last_moment(); ++now) {
    const Timetable::Moment& moment = timetable_.moments()[now];
    if (moment.work == Work::forward) {
      plan_forward(moment.node, now, &NodeBuffers::first);
      nodes_[moment.node].late = nodes_[moment.node].first;
    } else if (moment.work == Work::loss) {
      plan_losses(now);
    } else if (moment.work == Work::recompute) {
      plan_forward(moment.node, now, &NodeBuffers::late);
    } else if (moment.work == Work::backward) {
      plan_backward(moment.node, now);
    }
  }
  assign_buffers();
  for (std::size_t position = 0; position < nodes_.size(); ++position) {
    nodes_[position].first = nodes_[partition.owners[position]].first;
    nodes_[position].late = nodes_[partition.owners[position]].late;
  }
}

void MemoryPlan::find_last_readers() {
  first_read_until_.assign(nodes_.size(), model_.input_count());
  late_read_until_ = first_read_until_;
  const auto read = [this](int node, int moment, bool is_late) {
    const int owner = partition_.owners[node];
    const bool is_again = is_late && timetable_.recomputed_at(owner) != Timetable::never;
    int& until = (is_again ? late_read_until_ : first_read_until_)[owner];
    until = std::max(until, moment);
  };
  for (int position = model_.input_count(); position < std::ssize(nodes_); ++position) {
    const Node& node = model_.nodes()[position];
    if (node.setup.is_view) {
      continue;
    }
    const int again = timetable_.recomputed_at(position);
    const int last = timetable_.last_read_at(position);
    read(position, position, false);
    read(position, node.setup.backward_reads_output ? last : again, true);
    for (const int input : node.inputs) {
      const bool reads = Partition::backward_reads_input(node) || position == partition_.chunked;
      read(input, position, false);
      read(input, reads ? std::max(last, again) : again, true);
    }
  }
  for (const std::vector<int>* outputs : {&model_.outputs(), &model_.scored()}) {
    for (const int output : *outputs) {
      read(output, timetable_.last_moment(), false);
    }
  }
}

void MemoryPlan::plan_forward(int position, int now, Results NodeBuffers::*results) {
  const Node& node = model_.nodes()[position];
  if (node.setup.is_view || position == partition_.chunked) {
    return;
  }
  const bool is_first = results == &NodeBuffers::first;
  const int until = std::max(now, (is_first ? first_read_until_ : late_read_until_)[position]);
  const auto value_of = [&](int input) {
    return (nodes_[partition_.owners[input]].*results).value;
  };
  const int first = node.inputs.empty() ? none : value_of(node.inputs[0]);
  Results& own = nodes_[position].*results;
  if (node.setup.in_place && leases_[first].until == now &&
      leases_[first].layout == layout_of(node) &&
      std::ranges::count(node.inputs, first, value_of) == 1) {
    own.value = first;
    leases_[first].until = until;
  } else {
    own.value = acquire(layout_of(node), now, until);
  }
  if (node.setup.saved_per_row > 0) {
    const RowLayout layout{Shape{node.input_steps, node.setup.saved_per_row}.size(),
                           model_.nodes()[node.inputs[0]].lengths};
    const bool is_let_go = is_first && timetable_.recomputed_at(position) != Timetable::never;
    own.saved =
        acquire(layout, now, is_let_go ? now : std::max(now, timetable_.last_read_at(position)));
    // A layer may fill it while it sums.
    leases_[own.saved].first_stage = timetable_.moments()[now].first_stage;
  }
}

void MemoryPlan::plan_losses(int now) {
  for (const int scored : model_.scored()) {
    const int owner = partition_.owners[scored];
    if (owner == partition_.chunked) {
      outputs_.emplace_back();
      continue;
    }
    const bool writes_first = partition_.needs_gradient[owner] && nodes_[owner].gradient == none;
    const int buffer = acquire(layout_of(model_.nodes()[owner]), now,
                               writes_first ? timetable_.last_read_at(owner) : now);
    outputs_.push_back({buffer, nodes_[owner].gradient});
    nodes_[owner].gradient = writes_first ? buffer : nodes_[owner].gradient;
  }
}

void MemoryPlan::plan_backward(int position, int now) {
  const Node& node = model_.nodes()[position];
  std::vector<GradientTarget>& targets = nodes_[position].input_gradients;
  for (const int input : node.inputs) {
    const int owner = partition_.owners[input];
    const RowLayout layout = layout_of(model_.nodes()[owner]);
    const bool wanted = partition_.needs_gradient[owner];
    if (!wanted && node.setup.skips_unwanted_gradients) {
      targets.emplace_back();
      continue;
    }
    const bool writes_first = wanted && nodes_[owner].gradient == none;
    const int until = writes_first ? timetable_.last_read_at(owner) : now;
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
  // A frozen layer that cannot skip its parameters' gradients gets room for them too.
  if (partition_.sums_shards(position) && !node.setup.parameters.empty() &&
      (node.learns() || !node.setup.skips_unwanted_gradients)) {
    Index width = 0;
    for (const ParameterSpec& parameter : node.setup.parameters) {
      width += padded(parameter.learned ? parameter.shape.size() : 0);
    }
    nodes_[position].parameter_gradients =
        acquire({width, each_shard}, now, node.learns() ? timetable_.updated_at(position) : now);
  }
}

int MemoryPlan::acquire(RowLayout layout, int now, int until) {
  leases_.push_back({layout, now, until, timetable_.moments()[now].writing_stage});
  return static_cast<int>(leases_.size()) - 1;
}

void MemoryPlan::assign_buffers() {
  const bool is_lean = timetable_.is_lean();
  std::vector<int> assigned;
  std::vector<Tenancy> tenancies;
  // The buffers of each kind, by the moment until which they are held and then from the last made.
  std::map<std::tuple<Index, int, bool>, std::set<std::pair<int, int>>> kinds;
  for (const auto& [layout, from, until, first_stage] : leases_) {
    const int last_stage = timetable_.moments()[until].last_stage;
    const bool is_local = layout.lengths != each_shard && first_stage == last_stage;
    auto& held = kinds[{layout.width, layout.lengths, is_local}];
    // The buffer that was freed last is the likeliest to be in the cache.
    const auto busy = held.lower_bound({from, std::numeric_limits<int>::min()});
    int buffer = busy == held.begin() ? none : -std::prev(busy)->second;
    // A worker goes through the moments in order, and the shards together through the stages.
    const int first = is_local ? from : first_stage;
    if (buffer == none || (is_lean && tenancies[buffer].last < first)) {
      const Index rows =
          layout.lengths == each_shard
              ? partition_.shards
              : (is_local ? partition_.shard : partition_.micro_batch).of(layout.lengths);
      buffer = static_cast<int>(buffers_.size());
      buffers_.push_back({layout, is_local});
      tenancies.push_back({buffer, padded(layout.width * rows), first, first});
    } else {
      held.erase(std::prev(busy));
    }
    tenancies[buffer].last = is_local ? until : last_stage;
    held.emplace(until, -buffer);
    assigned.push_back(buffer);
  }
  for (const bool is_local : {false, true}) {
    std::vector<Tenancy> alike = tenancies;
    std::erase_if(alike,
                  [&](const Tenancy& one) { return buffers_[one.buffer].is_local != is_local; });
    (is_local ? worker_floats_ : batch_floats_) = place_tenancies(alike, is_lean);
    for (const Tenancy& tenancy : alike) {
      buffers_[tenancy.buffer].start = tenancy.start;
    }
  }
  const auto resolve = [&](auto&... leases) {
    ((leases = leases == none ? none : assigned[leases]), ...);
  };
  for (GradientTarget& target : outputs_) {
    resolve(target.buffer, target.total);
  }
  for (NodeBuffers& node : nodes_) {
    resolve(node.first.value, node.first.saved, node.late.value, node.late.saved, node.gradient,
            node.parameter_gradients);
    for (GradientTarget& target : node.input_gradients) {
      resolve(target.buffer, target.total);
    }
  }
}

}  // namespace netkiln
