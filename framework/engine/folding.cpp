#include <algorithm>
#include <cmath>
#include <netkiln/registry.hpp>

#include "engine/model.hpp"

namespace netkiln {
namespace {

bool is_layer(const Node& node, const std::string& type) {
  return node.layer && node.derived == nullptr && node.choice.type() == type;
}

/// How many nodes, heads and losses read each node.
std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.nodes.size());
  const auto count = [&readers](const std::vector<int>& positions) {
    std::ranges::for_each(positions, [&readers](int position) { ++readers[position]; });
  };
  std::ranges::for_each(graph.nodes, count, &Node::inputs);
  count(graph.outputs);
  count(graph.scored);
  return readers;
}

/// A layer that another has made, as a block makes its shortcut, lacks the defaults.
double epsilon_of(const Choice<Layer>& norm) {
  if (const Value* given = norm.value().find("epsilon")) {
    return given->number();
  }
  const auto& options = norm.registry().find(Kind::layer, norm.type())->description.options;
  return std::ranges::find(options, "epsilon", &Option::name)->default_value.number();
}

void give_bias(Node& convolution) {
  Value options = convolution.choice.value();
  options.set("bias", Value::of_boolean(true));
  convolution.layer = Choice<Layer>(options, convolution.choice.registry()).make();
  LayerSetup setup;
  setup.inputs = convolution.setup.inputs;
  setup.channels_needed = convolution.shape.last();
  convolution.layer->setup(setup);
  convolution.setup = std::move(setup);
}

/// The convolution's new weights and bias lie in the result.
Buffer fold(Node& norm, Node& convolution) {
  enum Normalization { gain, shift, mean, variance };
  const std::vector<std::span<float>>& own = norm.parameters;
  const std::vector<std::span<float>> old = convolution.parameters;
  const Index filters = convolution.shape.last();
  const Index filter_size = std::ssize(old[0]) / filters;
  const double epsilon = epsilon_of(norm.choice);
  Buffer values = Buffer::unfilled(std::ssize(old[0]) + filters);
  const std::span<float> weights = values.all().first(old[0].size());
  const std::span<float> bias = values.all().subspan(weights.size(), filters);
  for (Index filter = 0; filter < filters; ++filter) {
    const double scale = own[gain][filter] / std::sqrt(own[variance][filter] + epsilon);
    std::ranges::transform(old[0].subspan(filter * filter_size, filter_size),
                           &weights[filter * filter_size],
                           [scale](float weight) { return static_cast<float>(weight * scale); });
    const double before = old.size() > 1 ? old[1][filter] : 0;
    bias[filter] = static_cast<float>((before - own[mean][filter]) * scale + own[shift][filter]);
  }
  give_bias(convolution);
  convolution.parameters = {weights, bias};
  norm.setup.is_view = true;
  return values;
}

}  // namespace

void Model::fold_batch_norms() {
  if (inference_precision() != Precision::int16) {
    return;
  }
  const std::vector<int> readers = count_readers(graph_);
  for (Node& node : graph_.nodes) {
    if (is_layer(node, "batch_norm") && !node.setup.is_view && readers[node.inputs[0]] == 1 &&
        is_layer(nodes()[node.inputs[0]], "conv2d")) {
      storage_.push_back(fold(node, graph_.nodes[node.inputs[0]]));
      forget_bases(node.inputs[0]);
    }
  }
}

}  // namespace netkiln
