#include "train/layer_log.hpp"

#include <algorithm>

#include "train/training.hpp"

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
      every_(setup.experiment.logging.every.steps(setup.steps_per_epoch)),
      sample_(setup.data.train(), sample_positions(setup.data.train().rows(), rows_for_dead_units)),
      statistics_(model_),
      evaluator_(setup.network, &statistics_) {}

bool LayerLog::before_step(const Training& training) {
  if (training.step() == 0 || (training.step() + 1) % every_ == 0) {
    before_.emplace(model_);
  }
  return before_.has_value();
}

void LayerLog::after_step(Training& training, std::vector<Record>& records) {
  if (!before_) {
    return;
  }
  const WeightCopy before = std::move(*before_);
  before_.reset();
  statistics_.clear();
  evaluator_.predict(sample_, {});
  const std::vector<double> gradients = gradient_norms(model_, training.stepper().plan());
  const std::vector<double> updates = before.distances(model_);
  const std::vector<std::string> names = layer_figure_names(model_);
  Entries<double> figures;
  for (const int layer : learning_layers(model_)) {
    for (const double value :
         {gradients[layer], updates[layer] / before.norms()[layer],
          statistics_.dead_share(last_with_same_units(model_.nodes(), layer))}) {
      figures.emplace_back(names[figures.size()], value);
    }
  }
  records.push_back(training.record(layers_split, std::move(figures)));
}

}  // namespace netkiln
