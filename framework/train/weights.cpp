#include "train/weights.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/labels.hpp"
#include "data/statistics.hpp"
#include "support/messages.hpp"
#include "train/weight_file.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_names_listed = 12;

/// The last layer with parameters before a head, or null.
const Node* deciding_layer(const Model& model, Index head) {
  const Node* node = &model.output(head);
  while (node->inputs.size() == 1 && node->parameters.empty()) {
    node = &model.nodes()[node->inputs[0]];
  }
  return node->parameters.empty() ? nullptr : node;
}

/// A head that learned other classes or quantities keeps only the outputs of the classes that it
/// still has. Returns whether it is such a head.
bool adapt_head(Setup& setup, Index number, const Node& node, WeightFile& file) {
  const Head& head = setup.network.heads[number];
  const TargetEncoding* earlier = earlier_target(setup.data.ancestry.back().encoding, head.target);
  if (earlier == nullptr || head.meaning == Head::Meaning::values ||
      are_same_numbers(*earlier, head.target)) {
    return false;
  }
  const std::vector<std::string>& classes = head.target.targets.classes;
  std::vector<Index> rows = match_classes(classes, earlier->targets.classes);
  if (!classes.empty() && rows == all_rows(earlier->targets.class_count())) {
    return false;
  }
  rows.resize(head.needed == std::ssize(classes) ? rows.size() : 0);
  std::vector<std::string> fresh;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    fresh.insert(fresh.end(), rows[i] < 0 ? 1 : 0, classes[i]);
  }
  rows.resize(file.load_rows(node, rows, earlier->targets.class_count()) ? rows.size() : 0);
  if (!rows.empty() && fresh.empty()) {
    return true;
  }
  if (node.frozen) {
    file.reject(node,
                fmt::format("learned another target, so the frozen layer '{}' would stay random",
                            node.name),
                "let it learn");
  }
  setup.warn(fmt::format("the starting weights learned {}, so '{}' starts fresh{}",
                         classes.empty() ? "another target" : "other classes", node.name,
                         fresh.size() < rows.size() ? " for " + some_of(fresh) : ""),
             {}, setup.experiment.place("model.weights"));
  return true;
}

}  // namespace

void load_starting_weights(Setup& setup) {
  const Model& model = setup.network.model;
  const std::string& path = setup.experiment.model.weights.text;
  const Place place = setup.experiment.place("model.weights");
  if (std::filesystem::is_directory(path)) {
    throw InputError("'model.weights' names a folder, but needs a safetensors file",
                     "for a run's weights, add /model.safetensors", place);
  }
  WeightFile file(path, model);
  const std::vector<std::string> offered = file.unread();
  std::vector<const Node*> adapted;
  for (Index head = 0; head < model.wanted_outputs() && !setup.data.ancestry.empty(); ++head) {
    if (const Node* node = deciding_layer(model, head);
        node != nullptr && file.has_layer(*node) && adapt_head(setup, head, *node, file)) {
      adapted.push_back(node);
    }
  }
  std::vector<std::string> fresh;
  for (const Node& node : model.nodes()) {
    if (!file.owns_parameters(node) || std::ranges::count(adapted, &node) > 0) {
      continue;
    }
    if (file.has_layer(node)) {
      file.load_layer(node);
    } else if (node.frozen) {
      file.reject(node,
                  fmt::format("has no weights for the frozen layer '{}', which would stay random",
                              node.name),
                  suggest(node.name + ".weight", offered));
    } else {
      fresh.push_back(node.name);
    }
  }
  file.throw_mistakes();
  const std::vector<std::string> unused = file.unread();
  if (unused.size() == offered.size()) {
    throw InputError(fmt::format("no tensor in {} belongs to a layer of the model; it has {}", path,
                                 offered.empty() ? "none" : some_of(offered, most_names_listed)),
                     "give each layer the name that its tensors have there", place);
  }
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

std::map<std::string, std::string> load_saved_weights(const Model& model,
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
