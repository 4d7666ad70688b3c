#include "engine/node_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace netkiln {
namespace {

/// Branches that change their lengths alike get the same, and so can be joined.
int add_lengths(Graph& graph, Lengths lengths) {
  const auto position = std::ranges::find(graph.lengths, lengths) - graph.lengths.begin();
  if (position == std::ssize(graph.lengths)) {
    graph.lengths.push_back(std::move(lengths));
  }
  return static_cast<int>(position);
}

/// The node of which another is only a view.
int origin_of(const Graph& graph, int position) {
  while (graph.nodes[position].setup.is_view) {
    position = graph.nodes[position].inputs[0];
  }
  return position;
}

void require_same_steps(const Graph& graph, const Node& node) {
  const Node& first = graph.nodes[node.inputs[0]];
  const bool sees_sequences = node.layer->sees() == Sees::sequences;
  for (const int input : node.inputs) {
    const Node& other = graph.nodes[input];
    if (other.lengths != first.lengths || (sees_sequences && other.shape[0] != first.shape[0])) {
      throw InputError::in_option(
          "inputs",
          fmt::format("the rows of '{}' and '{}' differ in their number of steps", first.name,
                      other.name),
          "pool each sequence first, as with global_avg_pool1d, or pad and stride both alike");
    }
  }
  if (first.lengths != even_rows && node.layer->sees() == Sees::rows) {
    throw InputError(
        fmt::format("'{}' needs rows of one length, but those of '{}' differ", node.choice.type(),
                    first.name),
        "pool them first, as with global_avg_pool1d, or act on each step, as linear does; a "
        "plugin says how it treats steps with sees()");
  }
}

/// Returns the model's input that the node reads as indices, or -1.
int find_indices(const ModelPlan& plan, const Graph& graph, Node& node) {
  for (const int input : node.inputs) {
    const int origin = origin_of(graph, input);
    const bool is_input = origin < std::ssize(plan.inputs);
    const Index known = is_input ? plan.inputs[origin].vocabulary : 0;
    if (node.layer->reads_indices() && !is_input) {
      throw InputError(fmt::format("it reads indices, but its input is what '{}' has computed",
                                   graph.nodes[origin].name),
                       "put it first, or name an input of the model in its 'inputs'");
    }
    if (node.layer->reads_indices()) {
      node.setup.vocabulary = known > 0 ? known : plan.find_vocabulary(origin);
      return origin;
    }
  }
  return -1;
}

void check_indices(const ModelPlan& plan, Graph& graph, const Node& node, int source) {
  for (const int input : node.inputs) {
    const int origin = origin_of(graph, input);
    const Index known = origin < std::ssize(plan.inputs) ? plan.inputs[origin].vocabulary : 0;
    if (known > 0 && origin != source && !node.setup.is_view && node.derived == nullptr) {
      throw InputError(
          fmt::format("'{}' holds tokens or ids, whose numbers mean nothing as quantities",
                      graph.nodes[origin].name),
          "put an embedding between them");
    }
    if (origin == source && node.setup.vocabulary < known) {
      throw InputError::in_option(
          "count",
          fmt::format("it takes {} indices, but '{}' has {}", node.setup.vocabulary,
                      graph.nodes[origin].name, known),
          "leave out 'count'");
    }
  }
  if (source >= 0) {
    Index& least = graph.nodes[source].vocabulary;
    least = least > 0 ? std::min(least, node.setup.vocabulary) : node.setup.vocabulary;
  }
}

void follow_sequences(Graph& graph, Node& node) {
  const Node& first = graph.nodes[node.inputs[0]];
  const Index steps = node.layer->output_length(node.input_steps);
  if (steps == 0) {
    return;
  }
  node.output_steps = steps;
  if (steps != node.shape[0]) {
    throw InputError(fmt::format("its output is {}, but its output_length gives {} steps",
                                 node.shape.text(), steps),
                     "correct the plugin; an output without steps has the length 0");
  }
  if (first.lengths != even_rows) {
    Lengths lengths = graph.lengths[first.lengths];
    for (Index& length : std::span(lengths.by_input_length).subspan(1)) {
      length = std::clamp<Index>(node.layer->output_length(length), 1, steps);
    }
    node.lengths = add_lengths(graph, std::move(lengths));
  }
}

}  // namespace

void add_input(Graph& graph, const ModelInput& input) {
  Node node{.name = input.name, .shape = input.shape.rank() == 0 ? Shape{1} : input.shape};
  if (input.lengths_of >= 0) {
    node.lengths = graph.nodes[input.lengths_of].lengths;
  } else if (input.is_uneven) {
    Lengths own{static_cast<int>(graph.nodes.size()), std::vector<Index>(node.shape[0] + 1)};
    std::iota(own.by_input_length.begin(), own.by_input_length.end(), 0);
    node.lengths = add_lengths(graph, std::move(own));
  }
  graph.nodes.push_back(std::move(node));
}

Extent steps_of(const Graph& graph, const Node& node) {
  if (node.lengths == even_rows) {
    return node.shape[0];
  }
  // Lengths that differ from earlier ones by a constant are told by those, so formulas can join
  // them.
  const Lengths& own = graph.lengths[node.lengths];
  for (int number = 0;; ++number) {
    const Lengths& other = graph.lengths[number];
    const Index added = own.most() - other.most();
    const auto has_added = [added](Index length, Index base) { return length == base + added; };
    if (other.input == own.input &&
        std::ranges::equal(std::span(own.by_input_length).subspan(1),
                           std::span(other.by_input_length).subspan(1), has_added)) {
      return Extent::unknown(1 + number) + added;
    }
  }
}

void set_up_node(const ModelPlan& plan, Graph& graph, Node& node) {
  if (node.derived == nullptr) {
    require_same_steps(graph, node);
  }
  const Node& first = graph.nodes[node.inputs[0]];
  const bool sees_sequences = node.layer->sees() == Sees::sequences;
  const bool sees_one_step = !sees_sequences && first.lengths != even_rows;
  for (const int input : node.inputs) {
    const Shape& shape = graph.nodes[input].shape;
    node.setup.inputs.push_back(sees_one_step ? shape.step() : shape);
    node.setup.members = std::max(node.setup.members, graph.nodes[input].setup.members);
  }
  if (const int origin = origin_of(graph, node.inputs[0]); origin < std::ssize(plan.inputs)) {
    node.setup.numbers = plan.inputs[origin].numbers;
  }
  const int source = find_indices(plan, graph, node);
  node.shape = node.layer->setup(node.setup);
  if (std::ranges::any_of(node.shape.dims, [](Index extent) { return extent < 1; })) {
    throw InputError("its output would be " + node.shape.text() + ", which holds nothing");
  }
  if (node.shape.rank() != 2 || node.shape[0] != node.setup.members) {
    node.setup.members = 0;
  }
  check_indices(plan, graph, node, source);
  node.input_steps = sees_sequences || sees_one_step ? first.shape[0] : 1;
  if (sees_sequences) {
    follow_sequences(graph, node);
  } else if (sees_one_step) {
    node.output_steps = node.input_steps;
    node.lengths = first.lengths;
    node.shape.dims.insert(node.shape.dims.begin(), node.output_steps);
    node.shape.is_plain = node.shape.rank() == 3;
  }
}

}  // namespace netkiln
