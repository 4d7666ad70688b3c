#include "engine/parameter_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace netkiln {
namespace {

/// The position in the table of the owner's parameter of that name, or -1.
int shared_position(const Node& owner, const Node& sharer, const ParameterSpec& spec) {
  const auto& specs = owner.setup.parameters;
  const auto same = std::ranges::find(specs, spec.name, &ParameterSpec::name);
  if (same == specs.end()) {
    return -1;
  }
  if (same->shape != spec.shape || same->learned != spec.learned) {
    throw InputError(
        fmt::format("layer '{}' needs a {} of {}, but '{}', which it shares, has one of {}",
                    sharer.name, spec.name, spec.shape.text(), owner.name, same->shape.text()),
        "give both the same options, and inputs of the same shape", sharer.choice.place("shares"));
  }
  return owner.table_positions[same - specs.begin()];
}

}  // namespace

void add_parameters(Graph& graph, int owner) {
  Node& node = graph.nodes.back();
  const int position = static_cast<int>(graph.nodes.size()) - 1;
  bool shares_any = false;
  for (const ParameterSpec& spec : node.setup.parameters) {
    int entry = owner < 0 ? -1 : shared_position(graph.nodes[owner], node, spec);
    shares_any = shares_any || entry >= 0;
    if (entry < 0) {
      entry = static_cast<int>(graph.parameters.size());
      graph.parameters.push_back({node.name + '.' + spec.name, spec, {}});
    }
    graph.parameters[entry].uses.push_back(
        {position, static_cast<int>(node.table_positions.size())});
    node.table_positions.push_back(entry);
  }
  if (owner >= 0 && !shares_any) {
    throw InputError(fmt::format("layer '{}' has no parameter that '{}' has too", node.name,
                                 graph.nodes[owner].name),
                     "share a layer of the same type", node.choice.place("shares"));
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
      node.frozen = node.frozen || graph.nodes[uses[0].node].frozen;
    }
    node.frozen = node.frozen || !learns;
  }
}

}  // namespace netkiln
