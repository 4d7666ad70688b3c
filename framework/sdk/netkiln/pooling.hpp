#pragma once

#include <netkiln/tensor.hpp>
#include <netkiln/window.hpp>

namespace netkiln {

/// 2D pooling in the calling thread. Each row of a tensor is one image, height × width × channels.
struct Pooling {
  Shape input = {};
  /// Its dilation must be 1, and its padding less than its kernel.
  Window window = {};

  Shape output() const { return window.output(input, input.last()); }
};

/// On oneDNN. The padding counts as zeros, as in PyTorch.
void average_pool(const Pooling& pooling, ConstTensor input, Tensor output);
void average_pool_backward(const Pooling& pooling, ConstTensor output_gradient,
                           Tensor input_gradient);

/// `winners` is as large as the output, and notes where each maximum was. The first of equal values
/// wins, and so does NaN.
void max_pool(const Pooling& pooling, ConstTensor input, Tensor output, Tensor winners);
void max_pool_backward(const Pooling& pooling, ConstTensor output_gradient, ConstTensor winners,
                       Tensor input_gradient);

}  // namespace netkiln
