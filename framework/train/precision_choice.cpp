#include "train/precision_choice.hpp"

#include <netkiln/error.hpp>

#include "support/messages.hpp"

namespace netkiln {

Precision inference_precision_named(const std::string& name) {
  if (name != "f32" && name != "int16") {
    throw InputError("predictions cannot have the precision " + in_quotes(name),
                     "choose f32 or int16");
  }
  return name == "f32" ? Precision::f32 : Precision::int16;
}

bool repays_int16(const Model& model, Index batch_rows) {
  // What a value of a layer, and a weight's update and rounding, cost in FLOPs of a matmul.
  constexpr double flops_per_value = 24;
  constexpr double flops_per_weight = 48;
  constexpr double fewest_flops = 2e7;
  const auto rows = static_cast<double>(batch_rows);
  double gaining = 0;
  double others = 0;
  for (const Node& node : model.nodes()) {
    // A model's inputs are often mostly zeros, which f32 skips and int16 does not.
    const bool gains = node.setup.rounded > 0 && node.inputs[0] >= model.input_count();
    (gains ? gaining : others) += rows * node.flops();
    others += rows * flops_per_value * static_cast<double>(node.shape.size());
    others +=
        gains && node.learns() ? flops_per_weight * static_cast<double>(node.parameter_count()) : 0;
  }
  return gaining >= std::max(others, fewest_flops);
}

}  // namespace netkiln
