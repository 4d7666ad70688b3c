#include "train/layer_log.hpp"

#include <algorithm>

namespace netkiln {
namespace {

constexpr Index rows_for_dead_units = 256;

/// Where a layer's units are seen: after the activations and pools that follow it.
int last_with_same_units(const std::vector<Node>& nodes, int layer) {
  for (int next = layer + 1; next < std::ssize(nodes); ++next) {
    const Node& node = nodes[next];
    if (std::ranges::count(node.inputs, layer) == 0) {
      continue;
    }
    if (!node.setup.parameters.empty() || node.setup.is_view || node.inputs[0] != layer ||
        node.shape.last() != nodes[layer].shape.last()) {
      break;
    }
    layer = next;
  }
  return layer;
}

}  // namespace

std::vector<std::string> layer_figure_names(const Model& model) {
  std::vector<std::string> names;
  for (const int layer : learning_layers(model)) {
    for (const char* figure : layer_figures) {
      names.push_back(model.nodes()[layer].name + '.' + figure);
    }
  }
  return names;
}

LayerLog::LayerLog(const Setup& setup)
    : model_(setup.network.model),
      sample_(setup.data.train(), sample_positions(setup.data.train().rows(), rows_for_dead_units)),
      statistics_(model_),
      evaluator_(setup.network, &statistics_) {}

Entries<double> LayerLog::end_step(const Plan& plan) {
  statistics_.clear();
  evaluator_.predict(sample_, {});
  const std::vector<double> gradients = gradient_norms(model_, plan);
  const std::vector<double> updates = before_.distances(model_);
  const std::vector<std::string> names = layer_figure_names(model_);
  Entries<double> figures;
  for (const int layer : learning_layers(model_)) {
    for (const double value :
         {gradients[layer], updates[layer] / before_.norms()[layer],
          statistics_.dead_share(last_with_same_units(model_.nodes(), layer))}) {
      figures.emplace_back(names[figures.size()], value);
    }
  }
  return figures;
}

}  // namespace netkiln
