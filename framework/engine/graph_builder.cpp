#include "engine/graph_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace netkiln {
namespace {

/// A layer that the engine adds by itself. Its mistakes are shown at `owner`.
Choice<Layer> implied_layer(const Choice<Layer>& owner, const std::string& type,
                            Value options = Value::map()) {
  options.set("type", Value::of_text(type));
  options.place = owner.place();
  return {std::move(options), owner.registry()};
}

bool changes_order_when_flat(const Shape& shape) {
  return shape.rank() == 3 && shape.last() > 1 && shape.size() > shape.last();
}

/// The stride with which a 1×1 convolution turns `from` positions into `to`, or 0.
Index stride_between(Index from, Index to) {
  const Index stride = (from + to - 1) / to;
  return (from - 1) / stride + 1 == to ? stride : 0;
}

Choice<Layer> projection_layer(const Choice<Layer>& block, const Shape& from, const Shape& to,
                               bool bias) {
  Value options = Value::map().set("bias", Value::of_boolean(bias));
  if (to.rank() == 1) {
    return implied_layer(block, "dense", options.set("units", Value::of_integer(to.last())));
  }
  const bool images = from.rank() == 3 && to.rank() == 3;
  const Pair stride =
      images ? Pair{stride_between(from[0], to[0]), stride_between(from[1], to[1])} : Pair{};
  if (stride.height == 0 || stride.width == 0) {
    throw InputError(
        fmt::format("the residual block '{}' turns {} into {}, and no shortcut can do the same",
                    LayerPlacement::of(block).name, from.text(), to.text()),
        "give its convolutions 'padding: same'", block.place("residual"));
  }
  options.set("filters", Value::of_integer(to.last()))
      .set("kernel", Value::of_integer(1))
      .set("stride", OptionTraits<Pair>::write(stride));
  return implied_layer(block, "conv2d", options);
}

}  // namespace

GraphBuilder::GraphBuilder(const Entries<Shape>& inputs, Index outputs_needed)
    : outputs_needed_(outputs_needed) {
  for (const auto& [name, shape] : inputs) {
    results_[name] = static_cast<int>(nodes_.size());
    nodes_.push_back({.name = name, .shape = shape.rank() == 0 ? Shape{1} : shape});
  }
}

std::vector<Node> GraphBuilder::build(const std::vector<Choice<Layer>>& layers) && {
  if (nodes_.size() > 1 && LayerPlacement::of(layers.at(0)).inputs.empty()) {
    throw InputError(
        "the model has several inputs, and its first layer does not say which it reads",
        fmt::format("add 'inputs: [{}, …]'", nodes_[0].name), layers[0].place());
  }
  add_layers(layers, {}, 0);
  require_all_used();
  return std::move(nodes_);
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
  const std::string name = scope.prefix + placement.name;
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
          fmt::format("the block '{}' takes one input, but has {}", name, inputs.size()),
          "join them first with add, multiply or concat", choice.place("inputs"));
    }
    return results_[name] = add_block(*block, choice, scope, inputs[0]);
  }
  const bool frozen = scope.frozen || !placement.trainable;
  if (layer->flattens_input() && inputs.size() == 1 &&
      changes_order_when_flat(nodes_[inputs[0]].shape)) {
    inputs = {add_node(implied_layer(choice, "flatten"), name + ".flatten", inputs, frozen)};
  }
  const int node = add_node(choice, name, inputs, frozen);
  return results_[name] = add_activation(placement.activation, name, node, frozen);
}

int GraphBuilder::add_block(const LayerGroup& block, const Choice<Layer>& choice,
                            const Scope& scope, int input) {
  const LayerPlacement placement = LayerPlacement::of(choice);
  for (Index number = 0; number < block.repeat; ++number) {
    const std::string name = fmt::format("{}{}.{}", scope.prefix, placement.name, number);
    const Scope copy{name + '.', scope.frozen || !placement.trainable, &scope, placement.name,
                     input};
    int result = add_layers(block.layers, copy, input);
    if (block.residual) {
      const int shortcut = add_shortcut(choice, copy, result);
      result = add_node(implied_layer(choice, "add"), name + ".residual", {result, shortcut},
                        copy.frozen);
    }
    input = add_activation(placement.activation, name, result, copy.frozen);
  }
  return input;
}

int GraphBuilder::add_shortcut(const Choice<Layer>& block, const Scope& copy, int body) {
  const Shape from = nodes_[copy.input].shape;
  const Shape to = nodes_[body].shape;
  if (from == to) {
    return copy.input;
  }
  const bool normalized = std::ranges::any_of(nodes_, [&copy](const Node& node) {
    return node.name.starts_with(copy.prefix) && node.choice.type() == "batch_norm";
  });
  Value projection = projection_layer(block, from, to, !normalized).value();
  projection.set("name", Value::of_text("projection"));
  const int node = add_written_layer({projection, block.registry()}, copy, copy.input);
  return normalized ? add_node(implied_layer(block, "batch_norm"), copy.prefix + "projection_norm",
                               {node}, copy.frozen)
                    : node;
}

int GraphBuilder::add_activation(const Choice<Layer>& activation, const std::string& owner,
                                 int input, bool frozen) {
  if (!activation) {
    return input;
  }
  const std::unique_ptr<Layer> layer = activation.make();
  if (dynamic_cast<const LayerGroup*>(layer.get()) != nullptr || layer->flattens_input()) {
    throw InputError(fmt::format("'{}' cannot be an activation", activation.type()),
                     "write it as a layer of its own", activation.place());
  }
  return add_node(activation, owner + '.' + activation.type(), {input}, frozen);
}

int GraphBuilder::add_node(const Choice<Layer>& choice, const std::string& name,
                           std::vector<int> inputs, bool frozen) {
  const int position = static_cast<int>(nodes_.size());
  if (position >= most_nodes) {
    throw InputError(fmt::format("the model has more than {} layers", most_nodes),
                     "lower a block's 'repeat'", choice.place());
  }
  if (!results_.emplace(name, position).second) {
    throw InputError(fmt::format("two parts of the model are named '{}'", name),
                     "give this layer another name", choice.place("name"));
  }
  Node node{.name = name,
            .choice = choice,
            .layer = choice.make(),
            .inputs = std::move(inputs),
            .frozen = frozen};
  node.setup.outputs_needed = outputs_needed_;
  for (const int input : node.inputs) {
    node.setup.inputs.push_back(nodes_[input].shape);
  }
  try {
    node.shape = node.layer->setup(node.setup);
    if (std::ranges::any_of(node.shape.dims, [](Index extent) { return extent < 1; })) {
      throw InputError("its output would be " + node.shape.text() + ", which holds nothing");
    }
  } catch (const InputError& error) {
    throw choice.locate(error, fmt::format("layer '{}': ", name));
  }
  nodes_.push_back(std::move(node));
  return position;
}

int GraphBuilder::find_input(const std::string& name, const Choice<Layer>& reader,
                             const Scope& scope) const {
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    if (const auto found = results_.find(level->prefix + name); found != results_.end()) {
      return found->second;
    }
    if (name == level->block_name) {
      return level->input;
    }
  }
  std::vector<std::string> known;
  for (const auto& result : results_) {
    known.push_back(
        result.first.substr(result.first.starts_with(scope.prefix) ? scope.prefix.size() : 0));
  }
  throw InputError(
      fmt::format("layer '{}{}' reads '{}', but no input or earlier layer has that name",
                  scope.prefix, LayerPlacement::of(reader).name, name),
      suggest(name, known), reader.place("inputs"));
}

void GraphBuilder::require_all_used() const {
  std::vector<bool> used(nodes_.size());
  used.back() = true;
  for (const Node& node : nodes_) {
    for (const int input : node.inputs) {
      used[input] = true;
    }
  }
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (!used[i] && nodes_[i].layer) {
      throw InputError(fmt::format("nothing reads the output of layer '{}'", nodes_[i].name),
                       "name it in a later layer's 'inputs', or remove it",
                       nodes_[i].choice.place());
    }
  }
}

}  // namespace netkiln
