#pragma once

#include <netkiln/precision.hpp>
#include <netkiln/random.hpp>
#include <netkiln/sequences.hpp>
#include <span>

namespace netkiln {

/// Some rows of a batch on their way through one layer.
struct Pass {
  Index rows = 0;
  /// Where these rows start in the batch. Random numbers are read by position in the batch.
  Index first_row = 0;
  Index batch_rows = 0;
  bool training = false;
  bool frozen = false;
  /// To hand on to `matmul` or a `Convolution`. Outside training it is f32, unless a prediction
  /// was asked for in another.
  Precision precision = Precision::f32;
  /// The layers after this one leave at most a quarter of `output_gradient` non-zero.
  bool sparse_gradient = false;
  /// For `matrix(pass.input(), pass.stamp)`, or the output's gradient, where several tasks multiply
  /// by the same values. It is new for each layer, direction and batch, and 0 for a shard.
  std::uint64_t stamp = 0;
  /// This layer's own numbers for this step, the same in `forward` and `backward`.
  Random random = {};

  std::span<const ConstTensor> inputs = {};
  Tensor output = {};
  /// In the order of their declaration. Only `update_state` may write to one.
  std::span<const std::span<float>> parameters = {};

  ConstTensor output_gradient = {};
  std::span<const Tensor> input_gradients = {};
  /// They start at zero. Those of parameters that are not learned are empty.
  std::span<const std::span<float>> parameter_gradients = {};

  /// Kept from `forward` to `backward`, row by row.
  Tensor saved = {};
  /// This call's own working memory.
  std::span<float> scratch = {};
  /// The parameters as `pack` rearranged them.
  std::span<float> packed = {};
  /// In int16: the weights as `pack` rounded them for each direction. They are empty where the
  /// weights would be read only once, or not at all.
  std::span<float> rounded = {};
  std::span<float> rounded_for_backward = {};
  /// The whole batch's totals from `sum_forward` and `sum_backward`.
  std::span<const double> sums = {};
  std::span<const double> gradient_sums = {};

  /// Where the rows above are steps, the sequences that they make up in the inputs and in the
  /// output. A whole row counts as a sequence of one step.
  Sequences sequences = {};
  Sequences output_sequences = {};
  /// Only for the layers that are derived from formulas, whose inputs may differ in their lengths.
  std::span<const Sequences> input_sequences = {};
  /// In `generate` there is one sequence, which goes on after `past` steps of earlier passes. The
  /// layer has LayerSetup::kept floats in which to remember those. Otherwise they are 0 and empty.
  Index past = 0;
  std::span<float> kept = {};

  ConstTensor input(int number = 0) const { return inputs[number]; }
  Tensor input_gradient(int number = 0) const { return input_gradients[number]; }
};

}  // namespace netkiln
