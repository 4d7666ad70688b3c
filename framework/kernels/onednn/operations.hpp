#pragma once

#include <netkiln/activation.hpp>
#include <netkiln/matmul.hpp>
#include <netkiln/normalization.hpp>
#include <netkiln/pooling.hpp>

// The SDK's functions of these names, on oneDNN's primitives.

namespace netkiln::onednn {

/// Sets `product` to `left × right`, or with `adds` adds that to it.
void multiply(ConstMatrix left, ConstMatrix right, Matrix product, bool adds,
              Precision precision = Precision::f32);

void activate(Activation function, ConstTensor input, Tensor output);
void activate_backward(Activation function, ConstTensor input, ConstTensor output_gradient,
                       Tensor input_gradient);
void softmax_rows(ConstTensor input, Tensor output);

void normalize_rows(const Normalization& normalization, const Moments& moments, ConstTensor input,
                    Tensor output);
void normalize_rows_backward(const Normalization& normalization, const Moments& moments,
                             ConstTensor input, ConstTensor output_gradient, Tensor input_gradient,
                             std::span<float> weight_gradient, std::span<float> bias_gradient);

void average_pool(const Pooling& pooling, ConstTensor input, Tensor output);
void average_pool_backward(const Pooling& pooling, ConstTensor output_gradient,
                           Tensor input_gradient);

}  // namespace netkiln::onednn
