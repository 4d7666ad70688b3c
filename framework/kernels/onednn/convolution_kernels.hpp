#pragma once

#include <netkiln/convolution.hpp>
#include <optional>

#include "kernels/onednn/primitive.hpp"

namespace netkiln::onednn {

/// The weights' layout. Without one, a kernel chooses what it likes best.
using Layout = std::optional<dnnl::memory::desc>;

/// The three passes of a convolution over `images`.
dnnl::convolution_forward::primitive_desc forward_kernel(const Convolution& convolution,
                                                         Index images, const Layout& weights);
dnnl::convolution_backward_data::primitive_desc input_gradient_kernel(
    const Convolution& convolution, Index images, const Layout& weights);
dnnl::convolution_backward_weights::primitive_desc weight_gradient_kernel(
    const Convolution& convolution, Index images);

/// The weights in PyTorch's layout.
dnnl::memory::desc plain_weights(const Convolution& convolution);

}  // namespace netkiln::onednn
