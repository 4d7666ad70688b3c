#include "engine/model.hpp"

#include "engine/graph_builder.hpp"

namespace netkiln {

bool Node::learns() const {
  return !frozen && std::ranges::any_of(setup.parameters, &ParameterSpec::learned);
}

bool Node::keeps_state() const {
  return !frozen && !std::ranges::all_of(setup.parameters, &ParameterSpec::learned);
}

Index Node::parameter_count() const {
  Index count = 0;
  for (const ParameterSpec& parameter : setup.parameters) {
    count += parameter.learned ? parameter.shape.size() : 0;
  }
  return count;
}

double Node::flops() const {
  if (!layer || setup.is_view) {
    return 0;
  }
  return setup.flops > 0 ? setup.flops : static_cast<double>(shape.size());
}

double Node::weight_bytes() const {
  double floats = 0;
  for (const ParameterSpec& parameter : setup.parameters) {
    floats += static_cast<double>(parameter.shape.size());
  }
  return floats * sizeof(float);
}

Model::Model(const std::vector<Choice<Layer>>& layers, const Entries<Shape>& inputs,
             Index outputs_needed, Arithmetic arithmetic)
    : nodes_(GraphBuilder(inputs, outputs_needed).build(layers)),
      input_count_(static_cast<int>(inputs.size())),
      output_name_(LayerPlacement::of(layers.at(layers.size() - 1)).name),
      arithmetic_(arithmetic) {}

Index Model::input_width() const {
  Index width = 0;
  for (int input = 0; input < input_count_; ++input) {
    width += nodes_[input].shape.size();
  }
  return width;
}

double Model::weight_bytes() const {
  double bytes = 0;
  for (const Node& node : nodes_) {
    bytes += node.weight_bytes();
  }
  return bytes;
}

void Model::allocate(Index seed) {
  storage_.clear();
  for (Node& node : nodes_) {
    node.parameters.clear();
    for (const ParameterSpec& parameter : node.setup.parameters) {
      const std::span<float> values = storage_.emplace_back(parameter.shape.size()).all();
      node.parameters.push_back(values);
      if (!parameter.initializer) {
        std::ranges::fill(values, parameter.value);
        continue;
      }
      // A layer may name an initializer that no option has bound to the registry.
      const Choice<Initializer> initializer(parameter.initializer.value(), node.choice.registry());
      initializer.make()->fill({values, parameter.shape, parameter.fan_in, parameter.fan_out,
                                Random(seed, "initialize", node.name + '.' + parameter.name)});
    }
  }
}

std::vector<NamedTensor> Model::tensors() const {
  std::vector<NamedTensor> tensors;
  for (const Node& node : nodes_) {
    for (std::size_t i = 0; i < node.parameters.size(); ++i) {
      const ParameterSpec& parameter = node.setup.parameters[i];
      tensors.push_back({node.name + '.' + parameter.name, parameter.shape, node.parameters[i]});
    }
  }
  return tensors;
}

}  // namespace netkiln
