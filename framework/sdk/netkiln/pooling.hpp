#pragma once

#include <netkiln/tensor.hpp>
#include <netkiln/window.hpp>

namespace netkiln {

/// 2D pooling on oneDNN, in the calling thread. Each row of a tensor is one image, height × width
/// × channels. An average counts the padding as zeros, as PyTorch does.
struct Pooling {
  enum class Method { maximum, average };

  Method method = Method::maximum;
  Shape input = {};
  /// Its dilation must be 1.
  Window window = {};

  Shape output() const { return window.output(input, input.last()); }
};

/// The floats in which `pool` notes, for one image, where each maximum was.
Index saved_per_image(const Pooling& pooling);

/// `saved` may be empty if no `pool_backward` follows.
void pool(const Pooling& pooling, ConstTensor input, Tensor output, Tensor saved);
void pool_backward(const Pooling& pooling, ConstTensor output_gradient, ConstTensor saved,
                   Tensor input_gradient);

}  // namespace netkiln
