#include "engine/graph_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/kept_values.hpp"
#include "engine/layer_site.hpp"
#include "engine/node_setup.hpp"
#include "engine/parameter_table.hpp"
#include "formula/language/progress.hpp"
#include "support/dotted_names.hpp"

namespace netkiln {

GraphBuilder::GraphBuilder(const ModelPlan& plan)
    : plan_(plan), lowering_([this](std::unique_ptr<Layer> layer, std::vector<int> inputs) {
        return site_->add_derived(std::move(layer), std::move(inputs));
      }) {
  lowering_.graph().progress_tensor = [this] {
    return lowering_
        .parameter({.name = formula::progress_name, .shape = {1}, .value = 1, .learned = false})
        .reshape({});
  };
  for (const ModelInput& input : plan.inputs) {
    add_input(graph_, input);
    graph_.nodes.back().setup.is_generating =
        plan.is_generating && &input == &plan.inputs[plan.growing_input];
    name_result(input.name, tensor_of(static_cast<int>(graph_.nodes.size()) - 1));
  }
}

Graph GraphBuilder::build() && {
  const std::vector<Choice<Layer>>& layers = plan_.layers;
  if (std::ranges::count(plan_.inputs, false, &ModelInput::is_field) > 1 &&
      LayerPlacement::of(layers.at(0)).inputs.empty()) {
    throw InputError(
        "the model has several inputs, and its first layer does not say which it reads",
        fmt::format("add 'inputs: [{}, …]'", graph_.nodes[0].name), layers[0].place());
  }
  Expression previous = tensor_of(0);
  for (std::size_t i = 0; i < layers.size(); ++i) {
    wanted_ = &output_after(i);
    previous = add_written_layer(layers[i], {}, previous);
  }
  find_outputs(lowering_.store(previous));
  wanted_ = &plan_.outputs.front();
  add_losses();
  if (!plan_.is_generating && !plan_.allows_unread) {
    require_all_used();
  }
  freeze_layers(plan_, graph_);
  return std::move(graph_);
}

const WantedOutput& GraphBuilder::output_after(std::size_t position) const {
  const std::vector<WantedOutput>& outputs = plan_.outputs;
  for (std::size_t i = position; outputs.size() > 1 && i < plan_.layers.size(); ++i) {
    const std::string& name = plan_.layers[i].value().find("name")->text;
    for (const WantedOutput& output : outputs) {
      const bool is_here =
          output.layer.empty() ? i + 1 == plan_.layers.size() : lies_in(output.layer, name);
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

GraphBuilder::Naming GraphBuilder::naming_of(const Choice<Layer>& choice,
                                             const Scope& scope) const {
  const LayerPlacement placement = LayerPlacement::of(choice);
  return {scope.prefix + placement.name, find_shared(choice, scope),
          scope.frozen || !placement.trainable};
}

Expression GraphBuilder::add_written_layer(const Choice<Layer>& choice, const Scope& scope,
                                           const Expression& previous) {
  const Naming naming = naming_of(choice, scope);
  Entries<Expression> inputs;
  for (const std::string& name : LayerPlacement::of(choice).inputs) {
    inputs.emplace_back(name, find_input(name, choice, scope));
  }
  if (inputs.empty()) {
    inputs.emplace_back("x", previous);
  }
  return add_layer(choice, naming, scope, std::move(inputs));
}

Expression GraphBuilder::add_layer(const Choice<Layer>& choice, const Naming& naming,
                                   const Scope& scope, Entries<Expression> inputs) {
  if (results_.contains(naming.name)) {
    throw InputError(fmt::format("two parts of the model are named '{}'", naming.name),
                     "give this layer another name", choice.place("name"));
  }
  // The nodes that compute them belong to the layer above this one.
  for (auto& input : inputs) {
    input.second = stored(input.second);
  }
  Site site(*this, choice, naming, scope, std::move(inputs));
  Expression result = site.expand([&] { return site.run_layer(); });
  if (!site.has_copies()) {
    result = add_activation(LayerPlacement::of(choice).activation, naming, scope, result);
  }
  name_result(naming.name, result);
  return result;
}

Expression GraphBuilder::add_activation(const Choice<Layer>& activation, const Naming& owner,
                                        const Scope& scope, const Expression& input) {
  if (!activation) {
    return input;
  }
  if (activation.type() == "block" || activation.make()->flattens_input()) {
    throw InputError(fmt::format("'{}' cannot be an activation", activation.type()),
                     "write it as a layer of its own", activation.place());
  }
  Naming naming = owner.below(activation.type());
  naming.shares = results_.contains(naming.shares) ? naming.shares : "";
  return add_layer(activation, naming, scope, {{"x", input}});
}

Expression GraphBuilder::stored(const Expression& tensor) {
  return lowering_.can_store(tensor) ? tensor_of(lowering_.store(tensor)).reshape(tensor.shape())
                                     : tensor;
}

Expression GraphBuilder::tensor_of(int node) {
  return lowering_.tensor_of(node, graph_.nodes[node].shape, steps_of(graph_, graph_.nodes[node]));
}

void GraphBuilder::name_result(const std::string& name, const Expression& result) {
  results_[name] = result;
  const formula::Graph& formulas = lowering_.graph();
  if (const formula::Op& held = formulas[formulas.base_of(result.id())];
      held.code == formula::Code::input) {
    graph_.results[name] = static_cast<int>(held.number);
  }
}

bool GraphBuilder::joins_growing_sequence(Node& node) {
  const auto grows = [this](int input) { return graph_.nodes[input].setup.is_generating; };
  if (std::ranges::none_of(node.inputs, grows)) {
    return false;
  }
  for (int& input : node.inputs) {
    if (!grows(input) && graph_.nodes[input].layer) {
      input =
          add_node({.name = fmt::format("{}.kept{}", node.name, graph_.nodes.size()),
                    .choice = node.choice,
                    .layer = std::make_unique<KeptValues>(graph_.nodes[input].lengths != even_rows),
                    .inputs = {input}},
                   "");
    }
  }
  return true;
}

int GraphBuilder::add_node(Node node, const std::string& shares) {
  node.setup.is_generating = joins_growing_sequence(node);
  const int position = static_cast<int>(graph_.nodes.size());
  if (position >= most_nodes) {
    throw InputError(fmt::format("the model has more than {} layers", most_nodes),
                     "lower a block's 'repeat'", node.choice.place());
  }
  if (!graph_.results.emplace(node.name, position).second) {
    throw InputError(fmt::format("two parts of the model are named '{}'", node.name),
                     "give this layer another name", node.choice.place("name"));
  }
  node.setup.outputs_needed = wanted_->values;
  node.setup.channels_needed = wanted_->channels;
  node.setup.streams_weights = plan_.streams_weights;
  node.setup.inference_precision = plan_.inference_precision;
  set_up_node(plan_, graph_, node);
  const bool has_shared = !shares.empty() && !node.setup.parameters.empty();
  if (has_shared && !graph_.results.contains(shares)) {
    throw InputError(
        fmt::format("layer '{}' would share the parameters of '{}', but there is no such layer",
                    node.name, shares),
        "a layer shares a layer, and a block shares a block with the same layers and as many "
        "copies",
        node.choice.place("shares"));
  }
  graph_.nodes.push_back(std::move(node));
  add_parameters(graph_, has_shared ? shares : "");
  return position;
}

std::vector<std::string> GraphBuilder::known_names(const Scope& scope) const {
  std::vector<std::string> known;
  for (const auto& result : graph_.results) {
    known.push_back(
        result.first.substr(result.first.starts_with(scope.prefix) ? scope.prefix.size() : 0));
  }
  return known;
}

Expression GraphBuilder::find_input(const std::string& name, const Choice<Layer>& reader,
                                    const Scope& scope) const {
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    if (const auto found = results_.find(level->prefix + name); found != results_.end()) {
      return found->second;
    }
    if (const auto known =
            std::ranges::find(level->known, name, &Entries<Expression>::value_type::first);
        known != level->known.end()) {
      return known->second;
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
    if (results_.contains(level->prefix + placement.shares)) {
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
  for (const int output : graph_.scored) {
    used[output] = true;
  }
  for (const Node& node : nodes) {
    for (const int input : node.inputs) {
      used[input] = used[input] || node.target_of < 0;
    }
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!used[i] && nodes[i].layer && std::ranges::count(graph_.outputs, i) > 0) {
      throw InputError(fmt::format("no loss reads the output of layer '{}'", nodes[i].name),
                       "use 'output' in the loss' formula", nodes[i].choice.place());
    }
    if (!used[i] && nodes[i].layer && nodes[i].target_of < 0) {
      throw InputError(fmt::format("nothing reads the output of layer '{}'", nodes[i].name),
                       "name it in a later layer's 'inputs' or as a head's 'output', or remove it",
                       nodes[i].choice.place());
    }
  }
}

}  // namespace netkiln
