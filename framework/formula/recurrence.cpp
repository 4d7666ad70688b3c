#include <fmt/format.h>

#include <algorithm>

#include "formula/lowering.hpp"

// A step is recorded for all the steps of a batch at once, as if each were a row. So whatever does
// not depend on a state is already a formula of whole sequences, and needs no loop.

namespace netkiln::formula {
namespace {

/// What a fusion's own layer would read, or else the operands.
const std::vector<int>& read_by(const Graph& graph, int id, bool has_own_layer) {
  return has_own_layer ? graph.fusion(id)->operands : graph[id].operands;
}

Extents with_rows(const Extents& rows, std::span<const Extent> rest) {
  Extents shape = rows;
  shape.insert(shape.end(), rest.begin(), rest.end());
  return shape;
}

}  // namespace

std::set<int> Lowering::depending_on_state(const std::vector<int>& order) const {
  std::set<int> found;
  for (const int id : order) {
    if (graph_[id].code == Code::state ||
        std::ranges::any_of(graph_[id].operands,
                            [&](int operand) { return found.contains(graph_.current(operand)); })) {
      found.insert(id);
    }
  }
  return found;
}

bool Lowering::depends_on_state(const Expression& tensor) const {
  return is_recurring() && !depending_on_state(graph_.order({tensor.id()})).empty();
}

Expression Lowering::recur(const std::vector<Expression>& sequences,
                           const std::vector<Shape>& state_shapes, const Expansion::Step& step) {
  if (is_recurring()) {
    throw InputError("a module with 'state' cannot be called from another's step",
                     "put them one after the other, or give one module both states");
  }
  const auto is_sequence = [](const Expression& x) { return x.rank() > 2; };
  const auto first = std::ranges::find_if(sequences, is_sequence);
  if (first == sequences.end()) {
    throw InputError(
        "a module with 'state' needs a sequence (N×steps×channels), but its input is " +
            text_of(sequences[0].shape()),
        "put an embedding before it if those are tokens, and otherwise a reshape");
  }
  const Extents whole{Extent::rows(), first->size(1)};
  const Extents rows{whole[0] * whole[1]};
  std::vector<Expression> inputs;
  for (const Expression& x : sequences) {
    // A flat row is the same at every step.
    const std::span rest = std::span(x.shape()).subspan(is_sequence(x) ? 2 : 1);
    const Expression each = is_sequence(x) ? x : x.reshape(with_rows({whole[0], 1}, rest));
    const Expression all = each.expand(with_rows(whole, rest));
    inputs.push_back(graph_.at(nodes_[store(all)]).reshape(with_rows(rows, rest)));
  }
  std::vector<Expression> states;
  std::vector<int> state_ids;
  for (const Shape& shape : state_shapes) {
    const Extents own(shape.dims.begin(), shape.dims.end());
    states.push_back(graph_.add({Code::state, {}, with_rows(rows, own), states_made_++}));
    state_ids.push_back(states.back().id());
  }
  steps_ = whole[1];
  const Expression result = step(inputs, states);
  std::vector<int> results{result.id()};
  for (std::size_t i = 0; i < states.size(); ++i) {
    results.push_back(states[i].expand(graph_[state_ids[i]].shape).id());
  }
  require_separate_steps(results);
  store_fusions(results);

  const std::vector<int> outputs = loop_outputs(result.id(), {results.begin() + 1, results.end()});
  if (!outputs.empty()) {
    std::vector<Expression> parts;
    parts.reserve(outputs.size());
    for (const int output : outputs) {
      parts.push_back(graph_.at(output).reshape({rows[0], -1}));
    }
    const Expression joined = Expression::concat(parts, 1);
    results[0] = joined.id();
    hoist(results);
    auto [region, nodes] = cut_out(results, {whole[0], whole[1], joined.size(1)}, state_ids);
    const Expression node = add_node_(make_recurrent_layer(std::move(region)), nodes);
    Extent start;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Expression own = node.slice(2, start, parts[i].size(1));
      graph_.replace(outputs[i], own.reshape(graph_[outputs[i]].shape).id());
      start = start + parts[i].size(1);
    }
  }
  steps_.reset();
  return graph_.at(graph_.current(result.id()))
      .reshape(with_rows(whole, std::span(result.shape()).subspan(1)));
}

void Lowering::require_separate_steps(const std::vector<int>& results) const {
  const Extent count = Extent::rows() * steps_.value_or(1);
  const auto is_source = [&](int id) {
    const Op& op = graph_[id];
    return op.operands.empty() ? op.code == Code::state || op.code == Code::input ||
                                     (op.is_random() && op.step == 1)
                               : op.code == Code::reshape &&
                                     graph_[graph_.current(op.operands[0])].code == Code::input;
  };
  std::map<int, AxisTrace> traces =
      trace_axis(graph_, graph_.order(results, is_source), 0, count, is_source);
  for (const int result : results) {
    if (const AxisTrace& trace = traces[graph_.current(result)];
        !trace.is_apart() || trace.axis != 0 || trace.stride != 1) {
      throw InputError(trace.is_mixed()
                           ? "a step of a module with 'state' cannot mix the rows of a batch, or "
                             "use their number"
                           : "a step must give a row for each row of the batch",
                       "keep axis 0 as it is; zeros_like and rand_like make tensors that have it");
    }
  }
}

std::vector<int> Lowering::loop_outputs(int result, const std::vector<int>& next_states) const {
  result = graph_.current(result);
  const std::vector<int> order = graph_.order({result});
  const std::set<int> in_loop = depending_on_state(order);
  const std::vector<int> feeding = graph_.order(next_states);
  // A matmul with weights that feeds no state, and all that follows it, can wait for the loop's
  // end.
  std::set<int> after;
  std::set<int> waiting;
  for (const int id : order) {
    if (in_loop.contains(id) && has_own_layer(id) && std::ranges::count(feeding, id) == 0) {
      waiting.insert(id);
    }
    if (waiting.contains(id) || std::ranges::any_of(graph_[id].operands, [&](int operand) {
          return after.contains(graph_.current(operand));
        })) {
      after.insert(id);
    }
  }
  std::vector<int> outputs;
  std::set<int> seen;
  for (std::vector<int> open{result}; !open.empty();) {
    const int id = graph_.current(open.back());
    open.pop_back();
    const std::vector<int> sources = graph_.order({id});
    if (!seen.insert(id).second || depending_on_state(sources).empty()) {
      continue;
    }
    if (std::ranges::any_of(sources, [&](int source) { return after.contains(source); })) {
      std::ranges::copy(read_by(graph_, id, waiting.contains(id)), std::back_inserter(open));
    } else if (graph_[id].shape[0] == graph_[result].shape[0]) {
      outputs.push_back(id);
    } else {
      return {result};
    }
  }
  return outputs;
}

void Lowering::hoist(const std::vector<int>& results) {
  const std::vector<int> order = graph_.order(results);
  const std::set<int> in_loop = depending_on_state(order);
  const Extent rows = Extent::rows() * steps_.value_or(1);
  const auto size_of = [this](int id) { return product_of(graph_[id].shape).at(graph_.most); };
  // For what is computed from the sequences: the size of the largest of those.
  std::map<int, Index> read;
  std::set<int> computed;
  for (const int id : order) {
    const Op& op = graph_[id];
    read[id] = op.code == Code::input || (op.is_random() && op.step == 1) ? size_of(id) : 0;
    bool computes =
        op.is_random() || (!op.operands.empty() && !op.is_view() && op.code != Code::slice);
    for (const int operand : op.operands) {
      read[id] = std::max(read[id], read[graph_.current(operand)]);
      computes = computes || computed.contains(graph_.current(operand));
    }
    if (computes) {
      computed.insert(id);
    }
  }
  // One that is larger than its sources is cheaper to compute in the loop than to store.
  std::set<int> stays(results.begin(), results.end());
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Op& op = graph_[*id];
    if (!stays.contains(*id) && !in_loop.contains(*id)) {
      continue;
    }
    if (!in_loop.contains(*id) && computed.contains(*id) && !op.is_view() && read[*id] > 0 &&
        size_of(*id) <= read[*id] && op.shape[0] == rows) {
      store(graph_.at(*id));
      continue;
    }
    for (const int operand : op.operands) {
      stays.insert(graph_.current(operand));
    }
  }
}

}  // namespace netkiln::formula
