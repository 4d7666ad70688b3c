#pragma once

#include <netkiln/convolution.hpp>

namespace netkiln::kernels {

/// One way to compute a convolution's forward pass.
struct ForwardMethod {
  Index (*packed_floats)(const Convolution&);
  void (*pack)(const Convolution&, const float* weights, float* packed);
  /// The bias may be null.
  void (*convolve)(const Convolution&, ConstTensor input, const float* packed, const float* bias,
                   Tensor output);
};

/// One way to compute both its gradients. The packed weights are for that of the input.
struct BackwardMethod {
  Index (*packed_floats)(const Convolution&);
  void (*pack)(const Convolution&, const float* weights, float* packed);
  void (*input_gradient)(const Convolution&, ConstTensor output_gradient, const float* packed,
                         Tensor input_gradient);
  void (*add_weight_gradient)(const Convolution&, ConstTensor input, ConstTensor output_gradient,
                              float* weight_gradient);
};

/// Any convolution, by its definition. The backward pass skips zeros where the gradient has many.
extern const ForwardMethod direct_forward;
extern const BackwardMethod direct_backward;

/// One filter for each channel.
bool is_depthwise(const Convolution& convolution);
extern const ForwardMethod depthwise_forward;
extern const BackwardMethod depthwise_backward;

/// Whether Winograd's transforms apply, and save enough multiplications to repay them.
bool repays_winograd(const Convolution& convolution);
extern const ForwardMethod winograd_forward;
extern const BackwardMethod winograd_backward;

/// Whether it is in int16, and wide enough to gain from that.
bool repays_patches(const Convolution& convolution);
extern const ForwardMethod patches_forward;
extern const BackwardMethod patches_backward;
/// Whether it is wide and strided. The direct kernels' gradients then have short stretches.
bool repays_f32_patches(const Convolution& convolution);
extern const BackwardMethod f32_patches_backward;

extern const ForwardMethod onednn_forward;
extern const BackwardMethod onednn_backward;

}  // namespace netkiln::kernels
