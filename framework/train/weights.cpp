#include "train/weights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/inherited_encoding.hpp"
#include "data/labels.hpp"
#include "data/statistics.hpp"
#include "support/messages.hpp"
#include "train/grown_inputs.hpp"
#include "train/weight_file.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_names_listed = 12;

/// The last layers with parameters before a node: one, or those whose outputs are added.
void find_deciding_layers(const Model& model, const Node& node, std::vector<const Node*>& found) {
  const auto learns = [&model](int input) { return !model.nodes()[input].parameters.empty(); };
  if (!node.parameters.empty()) {
    found.push_back(&node);
  } else if (node.inputs.size() == 1 || (node.layer && node.choice.type() == "add" &&
                                         std::ranges::all_of(node.inputs, learns))) {
    for (const int input : node.inputs) {
      find_deciding_layers(model, model.nodes()[input], found);
    }
  }
}

const std::vector<std::string>& output_names(const TargetEncoding& target) {
  return target.labels.empty() ? target.targets.classes : target.labels;
}

/// Tokens such as "1" and "1.0" differ, where classes would not, and a vocabulary only grows.
std::vector<Index> match_outputs(const std::vector<std::string>& names,
                                 const std::vector<std::string>& earlier) {
  if (earlier.size() > names.size() || !std::equal(earlier.begin(), earlier.end(), names.begin())) {
    return match_classes(names, earlier);
  }
  std::vector<Index> sources(names.size(), AxisChange::fresh);
  std::iota(sources.begin(), sources.begin() + std::ssize(earlier), 0);
  return sources;
}

/// A head that learned other classes or quantities keeps only the outputs of the classes that it
/// still has. Returns whether it is such a head.
bool adapt_head(Setup& setup, Index number, const Node& node, WeightFile& file,
                const std::vector<AxisChange>& changes) {
  const Head& head = setup.network.heads[number];
  const TargetEncoding* earlier = earlier_target(setup.data.ancestry.back().encoding, head.target);
  if (earlier == nullptr || head.meaning == Head::Meaning::values ||
      are_same_numbers(*earlier, head.target)) {
    return false;
  }
  const std::vector<std::string>& classes = output_names(head.target);
  AxisChange outputs{std::ssize(output_names(*earlier)),
                     match_outputs(classes, output_names(*earlier))};
  std::vector<Index>& rows = outputs.sources;
  if (!classes.empty() && std::ranges::equal(rows, all_rows(outputs.stored))) {
    return false;
  }
  rows.resize(head.needed == std::ssize(classes) ? rows.size() : 0);
  std::vector<std::string> fresh;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < 0) {
      fresh.push_back(classes[i]);
    }
  }
  rows.resize(file.load_outputs(node, outputs, changes) ? rows.size() : 0);
  if (!rows.empty() && fresh.empty()) {
    return true;
  }
  if (node.frozen) {
    file.reject(node,
                fmt::format("learned another target, so the frozen layer '{}' would stay random",
                            node.name),
                "let it learn");
  }
  // The summary of the data has told of a vocabulary's new tokens.
  if (!setup.network.encoding.is_language() || rows.empty()) {
    setup.warn(fmt::format("the starting weights learned {}, so '{}' starts fresh{}",
                           classes.empty() ? "another target" : "other classes", node.name,
                           fresh.size() < rows.size() ? " for " + some_of(fresh) : ""),
               {}, setup.experiment.place("model.weights"));
  }
  return true;
}

/// For each node, the first layer after it that the file has, or null.
std::vector<const Node*> loaded_layers_after(const Model& model, const WeightFile& file) {
  const std::vector<Node>& nodes = model.nodes();
  std::vector<const Node*> after(nodes.size());
  for (Index i = std::ssize(nodes) - 1; i >= 0; --i) {
    const Node* loaded = file.has_layer(nodes[i]) ? &nodes[i] : after[i];
    for (const int input : nodes[i].inputs) {
      after[input] = loaded != nullptr ? loaded : after[input];
    }
  }
  return after;
}

bool is_listed_as_new(const Experiment& experiment, const Node& node) {
  return std::ranges::any_of(experiment.model.new_layers, [&node](const std::string& pattern) {
    return name_matches(pattern, node.name) || name_matches(pattern + ".*", node.name);
  });
}

/// The layers above a pretrained one have learned to read it as it was tuned.
void require_tuning_kept(const Model& model, const std::vector<std::string>& unused,
                         const Place& place) {
  for (const auto& [name, layer] : model.backed_layers()) {
    for (const std::string& tensor : unused) {
      if (tensor.starts_with(name + '.')) {
        throw InputError(
            fmt::format("the starting weights have '{}', for which '{}' has no place", tensor,
                        name),
            "give it the 'tune' and 'lora' of the earlier run, or take it from that run's "
            "'export --format huggingface'",
            place);
      }
    }
  }
}

}  // namespace

void load_starting_weights(Setup& setup) {
  Model& model = setup.network.model;
  const std::string& path = setup.experiment.model.weights.text;
  const Place place = setup.experiment.place("model.weights");
  if (std::filesystem::is_directory(path)) {
    throw InputError("'model.weights' names a folder, but needs a safetensors file",
                     "for a run's weights, add /model.safetensors", place);
  }
  WeightFile file(path, model);
  const std::vector<Node>& nodes = model.nodes();
  const std::vector<std::string> offered = file.unread();
  const std::vector<const Node*> loaded_after = loaded_layers_after(model, file);
  std::vector<std::vector<AxisChange>> changes(nodes.size());
  std::vector<const Node*> adapted;
  if (!setup.data.ancestry.empty()) {
    changes = follow_grown_inputs(setup.network, setup.data.ancestry.back().encoding);
    for (Index head = 0; head < model.wanted_outputs(); ++head) {
      std::vector<const Node*> deciding;
      find_deciding_layers(model, model.output(head), deciding);
      std::ranges::copy_if(deciding, std::back_inserter(adapted), [&](const Node* node) {
        return file.has_layer(*node) &&
               adapt_head(setup, head, *node, file, changes[node - nodes.data()]);
      });
    }
  }
  std::vector<std::string> fresh;
  std::vector<const Node*> buried;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    if (!file.owns_parameters(node) || std::ranges::count(adapted, &node) > 0) {
      continue;
    }
    if (file.has_layer(node)) {
      file.load_layer(node, changes[i]);
      if (node.frozen && !changes[i].empty()) {
        setup.warn(fmt::format("the frozen layer '{}' cannot learn the new categories or tokens",
                               node.name),
                   "let it learn", place);
      }
    } else if (node.frozen) {
      file.reject(node,
                  fmt::format("has no weights for the frozen layer '{}', which would stay random",
                              node.name),
                  suggest(node.name + ".weight", offered));
    } else if (loaded_after[i] == nullptr) {
      fresh.push_back(node.name);
    } else if (!is_listed_as_new(setup.experiment, node)) {
      buried.push_back(&node);
    }
  }
  if (!buried.empty()) {
    std::vector<std::string> names(buried.size());
    std::ranges::transform(buried, names.begin(), &Node::name);
    const std::vector<std::string> left = file.unread();
    file.reject(
        *buried[0],
        fmt::format("has no weights for {}, so the loaded layer '{}' would read noise",
                    some_of(names, most_names_listed),
                    loaded_after[buried[0] - nodes.data()]->name),
        "name each layer as the file does, or list it in model.new_layers to start it fresh" +
            (left.empty() ? "" : "; no layer uses " + some_of(left, most_names_listed)));
  }
  file.throw_mistakes();
  const std::vector<std::string> unused = file.unread();
  if (unused.size() == offered.size()) {
    throw InputError(fmt::format("no tensor in {} belongs to a layer of the model; it has {}", path,
                                 offered.empty() ? "none" : some_of(offered, most_names_listed)),
                     "give each layer the name that its tensors have there", place);
  }
  require_tuning_kept(model, unused, place);
  if (!fresh.empty()) {
    setup.warn(fmt::format("these layers are not in {} and start fresh: {}", path,
                           some_of(fresh, most_names_listed)),
               {}, place);
  }
  if (!unused.empty()) {
    setup.warn(fmt::format("no layer uses these tensors of {}: {}", path,
                           some_of(unused, most_names_listed)),
               {}, place);
  }
}

std::map<std::string, std::string> load_saved_weights(Model& model,
                                                      const std::filesystem::path& path) {
  WeightFile file(path, model);
  for (const Node& node : model.nodes()) {
    if (file.owns_parameters(node)) {
      file.load_layer(node);
    }
  }
  file.throw_mistakes();
  return file.metadata();
}

}  // namespace netkiln
