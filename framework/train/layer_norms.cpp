#include "train/layer_norms.hpp"

#include <cmath>
#include <netkiln/vector_math.hpp>

namespace netkiln {
namespace {

/// `squares_of` takes a position among the model's parameters.
template <class Squares>
std::vector<double> norms_by_layer(const Model& model, const Squares& squares_of) {
  std::vector<double> norms(model.nodes().size());
  for (std::size_t i = 0; i < model.parameters().size(); ++i) {
    if (const Parameter& parameter = model.parameters()[i]; model.learns(parameter)) {
      norms[parameter.uses[0].node] += squares_of(i);
    }
  }
  for (double& norm : norms) {
    norm = std::sqrt(norm);
  }
  return norms;
}

}  // namespace

std::vector<int> learning_layers(const Model& model) {
  std::vector<int> layers;
  for (const Parameter& parameter : model.parameters()) {
    if (model.learns(parameter) && (layers.empty() || layers.back() != parameter.uses[0].node)) {
      layers.push_back(parameter.uses[0].node);
    }
  }
  return layers;
}

std::vector<double> gradient_norms(const Model& model, const Plan& plan) {
  const std::vector<double> squares = plan.gradient_squares();
  return norms_by_layer(model, [&squares](std::size_t i) { return squares[i]; });
}

std::vector<double> weight_norms(const Model& model) {
  return norms_by_layer(model, [&model](std::size_t i) {
    const std::span<const float> values = model.parameters()[i].values;
    return sum_over(std::ssize(values),
                    [values](Index at) { return static_cast<double>(values[at]) * values[at]; });
  });
}

WeightCopy::WeightCopy(const Model& model) : norms_(weight_norms(model)) {
  for (const Parameter& parameter : model.parameters()) {
    values_.emplace_back(parameter.values.begin(), model.learns(parameter)
                                                       ? parameter.values.end()
                                                       : parameter.values.begin());
  }
}

std::vector<double> WeightCopy::distances(const Model& model) const {
  return norms_by_layer(model, [&](std::size_t i) {
    return sum_over(std::ssize(values_[i]), [now = model.parameters()[i].values.data(),
                                             then = values_[i].data()](Index at) {
      const double change = static_cast<double>(now[at]) - then[at];
      return change * change;
    });
  });
}

}  // namespace netkiln
