#include "formula/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formula/language/library.hpp"

namespace netkiln::formula {
namespace {

Expression parameter_tensor(Graph& graph, const Shape& shape, Index number) {
  return graph.add({Code::parameter, {}, {shape.dims.begin(), shape.dims.end()}, number});
}

/// What a fusion computes, in primitive operations on its region's own inputs.
Expression reference_of(const Fusion& fusion, Region& region) {
  std::vector<Expression> x;
  x.reserve(region.inputs.size());
  for (const int input : region.inputs) {
    x.push_back(region.graph.at(input));
  }
  if (fusion.parameter < 0) {
    // It serves for export, where nothing is dropped.
    Fusion evaluated = fusion;
    evaluated.dropout = 0;
    return plain_attention(evaluated, x);
  }
  const Extent inputs = x[0].size(-1);
  const Extent outputs = region.output_shape.back();
  Expression weights = parameter_tensor(region.graph, region.parameters[0].shape, 0)
                           .reshape({-1, fusion.has_inputs_first ? inputs : outputs,
                                     fusion.has_inputs_first ? outputs : inputs});
  weights = fusion.has_inputs_first ? weights : weights.transpose(1, 2);
  return fusion.kind == Fusion::Kind::project
             ? x[0].matmul(weights.reshape({inputs, outputs}))
             : Expression::einsum("ni,nio->no",
                                  {x[0].reshape({-1, inputs}), weights.take(x[1].reshape({-1}))})
                   .reshape(region.output_shape);
}

}  // namespace

Expression Lowering::tensor_of(int node, const Shape& shape, const Extent& steps) {
  Extents whole{Extent::rows(), steps};
  whole.insert(whole.end(), shape.dims.begin() + 1, shape.dims.end());
  for (const int number : steps.unknowns()) {
    graph_.most.resize(std::max<std::size_t>(graph_.most.size(), number + 1), 1);
    graph_.most[number] = shape[0] - (steps - Extent::unknown(number)).fixed();
  }
  return graph_.at(nodes_[node] = graph_.add({Code::input, {}, whole, node}).id());
}

Expression Lowering::parameter(const ParameterSpec& spec) {
  const auto [known, is_new] = parameters_by_name_.try_emplace(spec.name);
  if (is_new) {
    known->second = parameter_tensor(graph_, spec.shape, std::ssize(parameters_));
    parameters_.push_back(spec);
  } else if (const Shape& first = parameters_[op_of(known->second).number].shape;
             first != spec.shape) {
    throw InputError(
        fmt::format("'{}' is used as {} and as {}", spec.name, first.text(), spec.shape.text()),
        "what shares weights needs inputs of the same shape");
  }
  return known->second;
}

std::optional<Extents> Lowering::node_shape(int id) const {
  const Extents& own = graph_[id].shape;
  const std::optional<Extent> each = own.empty() ? std::nullopt : own[0].over(Extent::rows());
  if (!each) {
    return std::nullopt;
  }
  Extents shape{Extent::rows()};
  if (*each != 1 || own.size() == 1) {
    shape.push_back(*each);
  }
  shape.insert(shape.end(), own.begin() + 1, own.end());
  const std::vector<int> unknowns = shape[1].unknowns();
  const Extent added = unknowns.empty() ? 0 : shape[1] - Extent::unknown(unknowns[0]);
  const bool fits = added.is_fixed() && added.fixed() >= 0 &&
                    !shape[1].depends_on(Extent::rows()) &&
                    std::ranges::all_of(std::span(shape).subspan(2), &Extent::is_fixed);
  return fits ? std::optional(shape) : std::nullopt;
}

bool Lowering::has_own_layer(int id) const {
  const Fusion* fusion = graph_.fusion(id);
  if (fusion == nullptr || fusion->kind == Fusion::Kind::lookup ||
      fusion->kind == Fusion::Kind::mean || !node_shape(id)) {
    return false;
  }
  if (fusion->parameter < 0) {
    return std::ranges::all_of(fusion->operands, [this](int operand) {
      return node_shape(operand) == graph_[operand].shape;
    });
  }
  // Between nodes, the steps of a sequence are the axis after the batch.
  const Op& x = graph_[fusion->operands[0]];
  const bool has_moved_steps = x.code == Code::permute && (x.axes[0] != 0 || x.axes[1] != 1);
  return !has_moved_steps && parameters_[graph_[fusion->parameter].number].learned;
}

int Lowering::store(const Expression& tensor) {
  const int id = graph_.current(tensor.id());
  const std::optional<Extents> shape = node_shape(id);
  if (!shape) {
    throw InputError(
        fmt::format("a tensor of {} cannot be a layer's input or output", text_of(tensor.shape())),
        "its first axis must be the batch (N); only the second may be a sequence's steps (T), and "
        "none of those may be lost, so pad what you shift");
  }
  if (is_recurring()) {
    require_separate_steps({id});
  }
  store_fusions({id});
  int whole = graph_.current(id);
  if (graph_[whole].code == Code::reshape) {
    whole = graph_.current(graph_[whole].operands[0]);
  }
  if (graph_[whole].code == Code::input && graph_[whole].shape == *shape) {
    return static_cast<int>(graph_[whole].number);
  }
  store_before_rows_mix(id);
  return add_region(graph_.current(id), *shape);
}

void Lowering::store_fusions(const std::vector<int>& roots) {
  const auto is_ready = [this](int id) {
    return has_own_layer(id) && !depends_on_state(graph_.at(id));
  };
  // In this order each one's operands need no more than one node, however long a chain is.
  std::vector<int> all = graph_.order(roots);
  std::erase_if(all, std::not_fn(is_ready));
  for (const int id : all) {
    if (graph_.current(id) == id) {
      add_fusion(id);
    }
  }
}

int Lowering::add_fusion(int id) {
  const Fusion& fusion = *graph_.fusion(id);
  auto region = std::make_unique<Region>();
  region->graph.most = graph_.most;
  region->output_shape = node_shape(id).value_or(Extents());
  std::vector<int> nodes;
  for (const int operand : fusion.operands) {
    nodes.push_back(store(graph_.at(operand)));
    region->input_shapes.push_back(graph_[nodes_[nodes.back()]].shape);
    region->inputs.push_back(
        region->graph.add({Code::input, {}, region->input_shapes.back(), std::ssize(nodes) - 1})
            .id());
  }
  if (fusion.parameter >= 0) {
    region->parameters = {parameters_[graph_[fusion.parameter].number]};
  }
  region->results = {reference_of(fusion, *region).id()};
  const Expression node =
      add_node_((fusion.parameter >= 0 ? make_product_layer : make_attention_layer)(
                    std::move(region), fusion),
                nodes);
  graph_.replace(id, node.reshape(graph_[id].shape).id());
  return static_cast<int>(op_of(node).number);
}

void Lowering::store_before_rows_mix(int id) {
  const std::vector<int> order = graph_.order({id});
  std::map<int, AxisTrace> rows = trace_axis(graph_, order, 0, Extent::rows());
  for (const int mixer : order) {
    for (const int operand : graph_[mixer].operands) {
      const int base = graph_.base_of(operand);
      if (rows[mixer].is_mixed() && rows.contains(base) && rows[base].is_apart() &&
          rows[base].axis == 0 && graph_[base].code != Code::input && node_shape(base)) {
        store(graph_.at(base));
      }
    }
  }
}

int Lowering::add_region(int id, const Extents& shape) {
  auto [region, nodes] = cut_out({graph_.at(id).reshape(shape).id()}, shape);
  const Expression node = add_node_(make_fused_layer(std::move(region)), nodes);
  // A view of a node is read more cheaply where it is.
  if (graph_[graph_.base_of(id)].code != Code::input) {
    graph_.replace(id, node.reshape(graph_[id].shape).id());
  }
  return static_cast<int>(op_of(node).number);
}

std::vector<int> Lowering::nodes_to_read(const std::vector<int>& order,
                                         const Extents& shape) const {
  std::vector<int> nodes;
  std::set<int> unknowns;
  for (const int id : order) {
    if (graph_[id].code == Code::input) {
      nodes.push_back(static_cast<int>(graph_[id].number));
    }
    Extents sizes = graph_[id].shape;
    sizes.push_back(graph_[id].start);
    for (const Extent& size : sizes) {
      std::ranges::copy(size.unknowns(), std::inserter(unknowns, unknowns.end()));
    }
  }
  // A node is told lengths by its inputs, so it reads one with each that it needs.
  const auto unknowns_of = [this](int node) { return graph_[nodes_.at(node)].shape[1].unknowns(); };
  unknowns.erase(0);
  for (const int number : unknowns) {
    const auto tells = [&](int node) { return unknowns_of(node) == std::vector{number}; };
    if (std::ranges::none_of(nodes, tells)) {
      nodes.push_back(
          std::ranges::find_if(nodes_, [&](const auto& node) { return tells(node.first); })->first);
    }
  }
  if (nodes.empty()) {
    nodes.push_back(nodes_.begin()->first);
  }
  std::stable_partition(nodes.begin(), nodes.end(),
                        [&](int node) { return unknowns_of(node) == shape[1].unknowns(); });
  return nodes;
}

std::pair<std::unique_ptr<Region>, std::vector<int>> Lowering::cut_out(
    const std::vector<int>& results, const Extents& shape, const std::vector<int>& states) {
  std::vector<int> roots = results;
  roots.insert(roots.end(), states.begin(), states.end());
  const std::vector<int> nodes = nodes_to_read(graph_.order(roots), shape);
  auto region = std::make_unique<Region>();
  region->graph.most = graph_.most;
  region->output_shape = shape;
  for (const int node : nodes) {
    roots.push_back(nodes_[node]);
    region->input_shapes.push_back(graph_[roots.back()].shape);
  }
  std::map<int, int> copies =
      copy_operations(graph_, graph_.order(roots), region->graph, [&](int /*id*/, Op& op) {
        if (op.code == Code::parameter) {
          region->parameters.push_back(parameters_[op.number]);
          op.number = std::ssize(region->parameters) - 1;
        } else if (op.code == Code::input) {
          op.number = std::ranges::find(nodes, op.number) - nodes.begin();
          // A recurrence has a row for each step.
          if (!states.empty() && shape[1] != 1) {
            op.shape[0] = op.shape[0] * op.shape[1];
            op.shape.erase(op.shape.begin() + 1);
          }
        }
      });
  for (const int node : nodes) {
    region->inputs.push_back(copies[nodes_[node]]);
  }
  for (const int state : states) {
    region->states.push_back(copies[state]);
  }
  for (const int result : results) {
    region->results.push_back(copies[graph_.current(result)]);
  }
  return {std::move(region), nodes};
}

}  // namespace netkiln::formula
