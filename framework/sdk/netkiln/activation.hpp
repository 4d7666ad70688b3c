#pragma once

#include <netkiln/precision.hpp>
#include <netkiln/tensor.hpp>

namespace netkiln {

/// The functions that need an exponential, which oneDNN computes in vector lanes.
enum class Activation { elu, gelu, sigmoid, silu, softplus, tanh };

/// `output = function(input)`. They may be the same tensor. With int16 it is as exact, but may take
/// a faster way, which rounds differently.
void activate(Activation function, ConstTensor input, Tensor output,
              Precision precision = Precision::f32);
/// `input_gradient = output_gradient × function'(input)`.
void activate_backward(Activation function, ConstTensor input, ConstTensor output_gradient,
                       Tensor input_gradient, Precision precision = Precision::f32);

/// The softmax of each row. The input and the output may be the same tensor.
void softmax_rows(ConstTensor input, Tensor output);

}  // namespace netkiln
