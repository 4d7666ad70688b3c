#pragma once

#include <netkiln/pass.hpp>
#include <netkiln/window.hpp>

namespace netkiln {

/// A 2D convolution in the calling thread. Each row of a tensor is one image, height ×
/// width × channels. Weights have PyTorch's layout, which `weight_shape` gives.
struct Convolution {
  Shape input;
  Index filters = 1;
  Index groups = 1;
  Window window = {};
  bool has_bias = false;
  // These choose the kernels, so weights must be packed with the same as they are used with.
  Precision precision = Precision::f32;
  bool sparse_gradient = false;
  bool has_backward = true;
  /// How many images a call has, about, where that is a whole batch.
  Index images = 1;
  bool has_forward = true;

  Convolution in(Precision other) const {
    Convolution changed = *this;
    changed.precision = other;
    return changed;
  }
  /// With all that a layer's pass knows.
  Convolution in(const Pass& pass) const {
    Convolution changed = in(pass.precision);
    changed.sparse_gradient = pass.sparse_gradient;
    changed.has_backward = pass.training;
    return changed;
  }
  Shape output() const { return window.output(input, filters); }
  Shape weight_shape() const {
    return {filters, input.last() / groups, window.kernel.height, window.kernel.width};
  }
};

/// Whether it has a much faster kernel for many `images` at once than for one.
bool gains_from_many_images(const Convolution& convolution);

/// The floats that `pack_weights` fills with the layouts that this CPU's kernels read, in the
/// passes that it has. Throws InputError if the weights are too many.
Index packed_size(const Convolution& convolution);
void pack_weights(const Convolution& convolution, std::span<const float> weights,
                  std::span<float> packed);

void convolve(const Convolution& convolution, ConstTensor input, std::span<const float> packed,
              std::span<const float> bias, Tensor output);
void convolve_backward(const Convolution& convolution, ConstTensor output_gradient,
                       std::span<const float> packed, Tensor input_gradient);
/// The bias's gradient is the sum of `output_gradient` over pixels, which `add_rows` gives.
void add_weight_gradient(const Convolution& convolution, ConstTensor input,
                         ConstTensor output_gradient, std::span<float> weight_gradient);

}  // namespace netkiln
