#pragma once

#include "train/head.hpp"

namespace netkiln {

/// Whether these are the outputs of each member of the head's ensemble, and not yet their average.
inline bool has_members(const Head& head, ConstTensor outputs) {
  return head.members > 1 && outputs.width == head.members * head.needed;
}

/// Of a row of the head's outputs, once its members are averaged. `output` is that of its layer.
inline Shape averaged_shape(const Head& head, const Shape& output) {
  return head.members > 0 ? Shape{head.needed} : output;
}

/// A mean probability counts as at least this, so that its logarithm is finite.
constexpr float least_probability = 1e-30F;

/// The mean of the members' outputs. Where the loss applies a softmax or a sigmoid, the scores that
/// give the mean of their probabilities.
ConstTensor average_members(const Head& head, ConstTensor outputs, std::vector<float>& room);

/// Sets the gradient of the mean of the members' own losses, which is what keeps them apart, and
/// returns the loss of their average, which is what a user gets.
double score_members(const Head& head, const LossPass& rows, bool has_gaps);

}  // namespace netkiln
