#include "diagnosis/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace netkiln {

Experiment without_logging(Experiment experiment) {
  experiment.logging.layers = false;
  experiment.logging.evaluate_on.clear();
  return experiment;
}

std::vector<NodeView> node_views(const Model& model, const NodeStatistics& statistics) {
  std::vector<NodeView> views;
  for (int position = 0; position < std::ssize(model.nodes()); ++position) {
    const Node& node = model.nodes()[position];
    views.push_back(node.setup.is_view
                        ? views[node.inputs[0]]
                        : NodeView{statistics.values(position), statistics.gradient(position)});
  }
  return views;
}

Replay::Replay(const Setup& original)
    : setup_(set_up(without_logging(original.experiment), original.data)) {
  for (const Node& node : setup_.network.model.nodes()) {
    optimizer_numbers_.push_back(node.table_positions.empty()
                                     ? 0
                                     : optimizers_.rule().optimizer_of[node.table_positions[0]]);
  }
  first_ = inspect();
}

void Replay::advance() {
  try {
    training_.advance();
  } catch (const Divergence&) {
    has_diverged_ = true;
  }
}

void Replay::pass() {
  statistics_.is_on = false;
  advance();
}

StepView Replay::inspect() {
  const Model& model = setup_.network.model;
  statistics_.clear();
  statistics_.is_on = true;
  advance();
  StepView view{training_.step(), training_.batch_loss(), {}, node_views(model, statistics_)};
  const std::vector<double> gradients = gradient_norms(model, training_.stepper().plan());
  const std::vector<NodeView> weights = weights_of(model);
  for (std::size_t node = 0; node < view.nodes.size(); ++node) {
    view.nodes[node].gradient_norm = gradients[node];
    view.nodes[node].growth = weights[node].growth;
    view.nodes[node].drift = weights[node].drift;
    view.rates.push_back(training_.learning_rates()[optimizer_numbers_[node]]);
  }
  return view;
}

std::vector<NodeView> Replay::weights_of(const Model& model) const {
  const std::vector<double> norms = weight_norms(model);
  const std::vector<double> distances = start_.distances(model);
  std::vector<NodeView> views(norms.size());
  for (const int layer : learning_layers(model)) {
    // A layer that starts at or near zero is expected to reach a norm of about 1.
    constexpr double least_norm = 0.5;
    const double unit = std::max(start_.norms()[layer], least_norm);
    views[layer].growth = (norms[layer] + (unit - start_.norms()[layer])) / unit;
    views[layer].drift = distances[layer] / unit;
  }
  return views;
}

const Optimizer& Replay::optimizer_of(int node) const {
  return *optimizers_.rule().optimizers[optimizer_numbers_[node]];
}

std::string Replay::rate_key(int node) const {
  return optimizer_of(node).learning_rate == optimizers_.rule().optimizers[0]->learning_rate
             ? "optimizer.learning_rate"
             : fmt::format("optimizer.groups.{}.learning_rate", optimizer_numbers_[node] - 1);
}

}  // namespace netkiln
