#include "engine/parameter_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formula/language/progress.hpp"
#include "weights/backed_layer.hpp"

namespace netkiln {
namespace {

void require_same_form(const Parameter& known, const Node& sharer, const ParameterSpec& spec,
                       const std::string& owner) {
  if (known.spec.shape != spec.shape || known.spec.learned != spec.learned) {
    throw InputError(
        fmt::format("layer '{}' needs a {} of {}, but '{}', which it shares, has one of {}",
                    sharer.name, spec.name, spec.shape.text(), owner, known.spec.shape.text()),
        "give both the same options, and inputs of the same shape", sharer.choice.place("shares"));
  }
}

}  // namespace

void add_parameters(Graph& graph, const std::string& shared) {
  Node& node = graph.nodes.back();
  const int position = static_cast<int>(graph.nodes.size()) - 1;
  bool shares_any = false;
  for (const ParameterSpec& spec : node.setup.parameters) {
    const std::string name = node.tensor_name(spec);
    const auto known =
        graph.parameter_positions.find(shared.empty() ? name : shared + '.' + spec.name);
    int entry = static_cast<int>(graph.parameters.size());
    if (known == graph.parameter_positions.end()) {
      graph.parameters.push_back({name, spec, {}});
    } else {
      entry = known->second;
      require_same_form(graph.parameters[entry], node, spec, shared.empty() ? name : shared);
      shares_any = true;
    }
    graph.parameter_positions[name] = entry;
    graph.parameters[entry].uses.push_back(
        {position, static_cast<int>(node.table_positions.size())});
    node.table_positions.push_back(entry);
  }
  if (!shared.empty() && !shares_any) {
    throw InputError(
        fmt::format("layer '{}' has no parameter that '{}' has too", node.name, shared),
        "share a layer of the same type", node.choice.place("shares"));
  }
}

void back_parameters(Graph& graph, const std::string& name, BackedLayer& layer,
                     std::size_t first_node, std::size_t first_parameter) {
  const std::span<Parameter> own = std::span(graph.parameters).subspan(first_parameter);
  Entries<Shape> tensors;
  for (const Parameter& parameter : own) {
    tensors.emplace_back(parameter.name.substr(name.size() + 1), parameter.spec.shape);
  }
  // One that shares another's has none.
  const auto backings = own.empty() ? std::vector<BackedLayer::Backing>() : layer.back(tensors);
  for (std::size_t i = 0; i < own.size(); ++i) {
    own[i].base = backings[i].base;
    own[i].rate_factor = backings[i].rate_factor;
    Node& owner = graph.nodes[own[i].uses[0].node];
    owner.frozen = owner.frozen || backings[i].is_frozen;
  }
  for (Node& node : std::span(graph.nodes).subspan(first_node)) {
    node.frozen = node.frozen || layer.is_constant();
  }
}

void freeze_layers(const ModelPlan& plan, Graph& graph) {
  const auto covers = [](const std::string& pattern, const Node& node) {
    return name_matches(pattern, node.name) || name_matches(pattern + ".*", node.name);
  };
  std::vector<std::string> names;
  for (const Node& node : graph.nodes) {
    names.insert(names.end(), node.setup.parameters.empty() ? 0 : 1, node.name);
  }
  for (const std::string& pattern : plan.train_only) {
    if (std::ranges::none_of(graph.nodes, [&](const Node& node) {
          return !node.setup.parameters.empty() && covers(pattern, node);
        })) {
      throw InputError(
          fmt::format("'{}' in model.train_only matches no layer that has parameters", pattern),
          suggest(pattern, names), plan.train_only_place);
    }
  }
  const auto is_chosen = [&](const Parameter::Use& use) {
    return std::ranges::any_of(plan.train_only, [&](const std::string& pattern) {
      return covers(pattern, graph.nodes[use.node]);
    });
  };
  for (Node& node : graph.nodes) {
    // Any name of a shared tensor chooses it, and it stays as it is if its first layer does.
    bool learns = plan.train_only.empty() || node.table_positions.empty();
    for (const int entry : node.table_positions) {
      const std::vector<Parameter::Use>& uses = graph.parameters[entry].uses;
      learns = learns || std::ranges::any_of(uses, is_chosen);
      node.frozen = node.frozen || (graph.nodes[uses[0].node].frozen &&
                                    graph.parameters[entry].name != formula::progress_name);
    }
    node.frozen = node.frozen || !learns;
  }
}

}  // namespace netkiln
