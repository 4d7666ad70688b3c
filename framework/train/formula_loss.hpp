#pragma once

#include "train/head.hpp"

namespace netkiln {

/// What the engine needs to compute a head's loss, if that is a formula.
std::optional<WantedLoss> wanted_loss(const Head& head);

/// The head's loss alone, as a model whose input is the head's output. It is null if the formula
/// reads other layers too.
std::shared_ptr<const Model> loss_model(const Head& head, const Node& output, ModelPlan plan);

/// The loss at each position of outputs that the network did not give, such as a baseline's. It is
/// NaN where it cannot be known from those alone.
std::vector<float> losses_of_outputs(const Head& head, ConstTensor outputs, ConstTensor targets);

}  // namespace netkiln
