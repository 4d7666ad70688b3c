// How a model runs on the weights of another.

#include <fmt/format.h>

#include <algorithm>

#include "engine/model.hpp"

namespace netkiln {

std::span<float> Model::find_tensor(const std::string& name) const {
  const auto found = graph_.parameter_positions.find(name);
  return found == graph_.parameter_positions.end() ? std::span<float>()
                                                   : parameters()[found->second].values;
}

void Model::share_weights(const Model& other, const std::string& prefix) {
  for (Parameter& parameter : graph_.parameters) {
    const ParameterSpec& spec = parameter.spec;
    const std::string name =
        parameter.name.substr(parameter.name.starts_with(prefix) ? prefix.size() : 0);
    parameter.values = other.find_tensor(name);
    if (parameter.values.empty() && !spec.learned) {
      parameter.values = storage_.emplace_back(spec.shape.size()).all();
      std::ranges::fill(parameter.values, spec.value);
    } else if (std::ssize(parameter.values) != spec.shape.size()) {
      throw InputError(
          fmt::format("'{}' would be {} here, but the model has no such tensor of that size", name,
                      spec.shape.text()),
          "call each layer on inputs of the shapes that it has in the model",
          nodes()[parameter.uses[0].node].choice.place());
    }
  }
  hand_out_parameters();
}

}  // namespace netkiln
