#include "engine/graph_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/node_setup.hpp"
#include "engine/parameter_table.hpp"

namespace netkiln {
namespace {

/// A layer that another one asks for. Its mistakes are shown at `owner`.
Choice<Layer> implied_layer(const Choice<Layer>& owner, Value layer) {
  layer.place = owner.place();
  return {std::move(layer), owner.registry()};
}

}  // namespace

GraphBuilder::GraphBuilder(const ModelPlan& plan) : plan_(plan) {
  for (const ModelInput& input : plan.inputs) {
    graph_.results[input.name] = static_cast<int>(graph_.nodes.size());
    add_input(graph_, input);
  }
}

Graph GraphBuilder::build() && {
  const std::vector<Choice<Layer>>& layers = plan_.layers;
  if (graph_.nodes.size() > 1 && LayerPlacement::of(layers.at(0)).inputs.empty()) {
    throw InputError(
        "the model has several inputs, and its first layer does not say which it reads",
        fmt::format("add 'inputs: [{}, …]'", graph_.nodes[0].name), layers[0].place());
  }
  int previous = 0;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    wanted_ = &output_after(i);
    previous = add_written_layer(layers[i], {}, previous);
  }
  find_outputs(previous);
  require_all_used();
  freeze_layers(plan_, graph_);
  return std::move(graph_);
}

const WantedOutput& GraphBuilder::output_after(std::size_t position) const {
  const std::vector<WantedOutput>& outputs = plan_.outputs;
  for (std::size_t i = position; outputs.size() > 1 && i < plan_.layers.size(); ++i) {
    const std::string& name = plan_.layers[i].value().find("name")->text;
    for (const WantedOutput& output : outputs) {
      const bool is_here = output.layer.empty()
                               ? i + 1 == plan_.layers.size()
                               : output.layer == name || output.layer.starts_with(name + '.');
      if (is_here && output.values > 0) {
        return output;
      }
    }
  }
  return outputs.front();
}

void GraphBuilder::find_outputs(int last) {
  for (const WantedOutput& output : plan_.outputs) {
    const auto found = graph_.results.find(output.layer);
    if (!output.layer.empty() && found == graph_.results.end()) {
      throw InputError(
          fmt::format("{} reads '{}', but no layer has that name", output.reader, output.layer),
          suggest(output.layer, known_names({})), output.place);
    }
    graph_.outputs.push_back(output.layer.empty() ? last : found->second);
    graph_.output_names.push_back(
        output.layer.empty() ? LayerPlacement::of(plan_.layers.back()).name : output.layer);
  }
}

int GraphBuilder::add_layers(const std::vector<Choice<Layer>>& layers, const Scope& scope,
                             int previous) {
  for (const Choice<Layer>& choice : layers) {
    previous = add_written_layer(choice, scope, previous);
  }
  return previous;
}

int GraphBuilder::add_written_layer(const Choice<Layer>& choice, const Scope& scope, int previous) {
  const LayerPlacement placement = LayerPlacement::of(choice);
  const Naming naming{scope.prefix + placement.name, find_shared(choice, scope),
                      scope.frozen || !placement.trainable};
  std::vector<int> inputs;
  for (const std::string& input : placement.inputs) {
    inputs.push_back(find_input(input, choice, scope));
  }
  if (inputs.empty()) {
    inputs.push_back(previous);
  }
  const std::unique_ptr<Layer> layer = choice.make();
  if (const auto* block = dynamic_cast<const LayerGroup*>(layer.get())) {
    if (inputs.size() > 1) {
      throw InputError(
          fmt::format("the block '{}' takes one input, but has {}", naming.name, inputs.size()),
          "join them first with add, multiply or concat", choice.place("inputs"));
    }
    return graph_.results[naming.name] = add_block(*block, choice, naming, scope, inputs[0]);
  }
  if (const Value before = layer->layer_before(graph_.nodes[inputs[0]].shape);
      inputs.size() == 1 && !before.is_null()) {
    const Choice<Layer> implied = implied_layer(choice, before);
    inputs = {add_node(implied, naming.below(implied.type()), inputs)};
  }
  int node = add_node(choice, naming, inputs);
  if (!placement.shares.empty() && graph_.nodes[node].setup.parameters.empty()) {
    throw InputError(fmt::format("layer '{}' has no parameters to share", naming.name),
                     "remove 'shares'", choice.place("shares"));
  }
  if (const Value after = graph_.nodes[node].layer->layer_after(); !after.is_null()) {
    node = add_node(implied_layer(choice, after), naming.below(after.find("name")->text), {node});
  }
  return graph_.results[naming.name] = add_activation(placement.activation, naming, node);
}

int GraphBuilder::add_block(const LayerGroup& block, const Choice<Layer>& choice,
                            const Naming& naming, const Scope& scope, int input) {
  const LayerPlacement placement = LayerPlacement::of(choice);
  for (Index number = 0; number < block.repeat; ++number) {
    const Naming own = naming.below(std::to_string(number));
    const Scope copy{own.name + '.', own.frozen, &scope,
                     placement.name, input,      own.shares.empty() ? "" : own.shares + '.'};
    int result = add_layers(block.layers, copy, input);
    if (block.residual) {
      const int shortcut = add_shortcut(block, choice, copy, result);
      result = add_node(implied_layer(choice, block.joining_layer()), own.below("residual"),
                        {result, shortcut});
    }
    input = add_activation(placement.activation, own, result);
  }
  return input;
}

int GraphBuilder::add_shortcut(const LayerGroup& block, const Choice<Layer>& choice,
                               const Scope& copy, int body) {
  const Shape from = graph_.nodes[copy.input].shape;
  const Shape to = graph_.nodes[body].shape;
  if (from == to) {
    return copy.input;
  }
  std::vector<std::string> types;
  for (auto node = graph_.nodes.rbegin(); node->name.starts_with(copy.prefix); ++node) {
    types.push_back(node->choice.type());
  }
  std::vector<Choice<Layer>> layers;
  try {
    for (const Value& layer : block.shortcut_layers(from, to, types)) {
      layers.push_back(implied_layer(choice, layer));
    }
  } catch (const InputError& error) {
    throw choice.locate(error, fmt::format("the residual block '{}' ", copy.block_name));
  }
  return add_layers(layers, copy, copy.input);
}

int GraphBuilder::add_activation(const Choice<Layer>& activation, const Naming& owner, int input) {
  if (!activation) {
    return input;
  }
  const std::unique_ptr<Layer> layer = activation.make();
  if (dynamic_cast<const LayerGroup*>(layer.get()) != nullptr || layer->flattens_input()) {
    throw InputError(fmt::format("'{}' cannot be an activation", activation.type()),
                     "write it as a layer of its own", activation.place());
  }
  Naming naming = owner.below(activation.type());
  naming.shares = nodes_by_name_.contains(naming.shares) ? naming.shares : "";
  return add_node(activation, naming, {input});
}

int GraphBuilder::add_node(const Choice<Layer>& choice, const Naming& naming,
                           std::vector<int> inputs) {
  const int position = static_cast<int>(graph_.nodes.size());
  if (position >= most_nodes) {
    throw InputError(fmt::format("the model has more than {} layers", most_nodes),
                     "lower a block's 'repeat'", choice.place());
  }
  if (!graph_.results.emplace(naming.name, position).second) {
    throw InputError(fmt::format("two parts of the model are named '{}'", naming.name),
                     "give this layer another name", choice.place("name"));
  }
  Node node{.name = naming.name,
            .choice = choice,
            .layer = choice.make(),
            .inputs = std::move(inputs),
            .frozen = naming.frozen};
  node.setup.outputs_needed = wanted_->values;
  node.setup.channels_needed = wanted_->channels;
  node.setup.is_generating = plan_.is_generating;
  try {
    set_up_node(plan_, graph_, node);
  } catch (const InputError& error) {
    throw choice.locate(error, fmt::format("layer '{}': ", naming.name));
  }
  const bool shares = !naming.shares.empty() && !node.setup.parameters.empty();
  const auto owner = nodes_by_name_.find(naming.shares);
  if (shares && owner == nodes_by_name_.end()) {
    throw InputError(
        fmt::format("layer '{}' would share the parameters of '{}', but there is no such layer",
                    naming.name, naming.shares),
        "a layer shares a layer, and a block shares a block with the same layers and as many "
        "copies",
        choice.place("shares"));
  }
  graph_.nodes.push_back(std::move(node));
  add_parameters(graph_, shares ? owner->second : -1);
  return nodes_by_name_[naming.name] = position;
}

std::vector<std::string> GraphBuilder::known_names(const Scope& scope) const {
  std::vector<std::string> known;
  for (const auto& result : graph_.results) {
    known.push_back(
        result.first.substr(result.first.starts_with(scope.prefix) ? scope.prefix.size() : 0));
  }
  return known;
}

int GraphBuilder::find_input(const std::string& name, const Choice<Layer>& reader,
                             const Scope& scope) const {
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    if (const auto found = graph_.results.find(level->prefix + name);
        found != graph_.results.end()) {
      return found->second;
    }
    if (name == level->block_name) {
      return level->input;
    }
  }
  throw InputError(
      fmt::format("layer '{}{}' reads '{}', but no input or earlier layer has that name",
                  scope.prefix, LayerPlacement::of(reader).name, name),
      suggest(name, known_names(scope)), reader.place("inputs"));
}

std::string GraphBuilder::find_shared(const Choice<Layer>& sharer, const Scope& scope) const {
  const LayerPlacement placement = LayerPlacement::of(sharer);
  if (placement.shares.empty()) {
    return scope.shared_prefix.empty() ? "" : scope.shared_prefix + placement.name;
  }
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    if (graph_.results.contains(level->prefix + placement.shares)) {
      return level->prefix + placement.shares;
    }
  }
  throw InputError(fmt::format("layer '{}{}' shares '{}', but no earlier layer has that name",
                               scope.prefix, placement.name, placement.shares),
                   suggest(placement.shares, known_names(scope)), sharer.place("shares"));
}

void GraphBuilder::require_all_used() const {
  const std::vector<Node>& nodes = graph_.nodes;
  std::vector<bool> used(nodes.size());
  for (const int output : graph_.outputs) {
    used[output] = true;
  }
  for (const Node& node : nodes) {
    for (const int input : node.inputs) {
      used[input] = true;
    }
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!used[i] && nodes[i].layer) {
      throw InputError(fmt::format("nothing reads the output of layer '{}'", nodes[i].name),
                       "name it in a later layer's 'inputs' or as a head's 'output', or remove it",
                       nodes[i].choice.place());
    }
  }
}

}  // namespace netkiln
