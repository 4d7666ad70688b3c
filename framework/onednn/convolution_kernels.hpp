#pragma once

#include <netkiln/convolution.hpp>

#include "onednn/primitive.hpp"

namespace netkiln::onednn {

/// The three passes of a convolution over `images`, each with weights in the layout it likes best.
dnnl::convolution_forward::primitive_desc forward_kernel(const Convolution& convolution,
                                                         Index images);
dnnl::convolution_backward_data::primitive_desc input_gradient_kernel(
    const Convolution& convolution, Index images);
dnnl::convolution_backward_weights::primitive_desc weight_gradient_kernel(
    const Convolution& convolution, Index images);

/// The weights in PyTorch's layout.
dnnl::memory::desc plain_weights(const Convolution& convolution);

}  // namespace netkiln::onednn
