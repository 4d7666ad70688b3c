#include "train/costs.hpp"

#include "engine/partition.hpp"

namespace netkiln {

Costs::Costs(const Setup& setup) {
  constexpr double of_a_value = 24;
  constexpr double of_an_update = 100;
  constexpr double of_a_new_weight = 1500;
  const Model& model = setup.network.model;
  const Partition partition(model, setup.batch_rows, true);
  double backward = 0;
  for (const Node& node : model.nodes()) {
    evaluating_a_row += node.flops() + of_a_value * static_cast<double>(node.shape.size());
    backward += partition.backward_flops(node);
  }
  step = (evaluating_a_row + backward) * static_cast<double>(setup.batch_rows);
  for (const Parameter& parameter : model.parameters()) {
    const auto size = static_cast<double>(parameter.spec.shape.size());
    step += model.learns(parameter) ? of_an_update * size : 0;
    setting_up += of_a_new_weight * size;
  }
}

}  // namespace netkiln
