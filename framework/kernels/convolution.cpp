#include "kernels/arithmetic.hpp"
#include "kernels/convolutions/method.hpp"
#include "kernels/products/products.hpp"

namespace netkiln {
namespace kernels {
namespace {

/// Shapes and the graph choose these, and never the data, since each rounds in its own way.
struct Methods {
  const ForwardMethod* forward;
  const BackwardMethod* backward;

  /// The packed weights hold the forward pass's, then the backward pass's.
  Index backward_start(const Convolution& convolution) const {
    return convolution.has_forward ? round_up(forward->packed_floats(convolution), floats_per_line)
                                   : 0;
  }
};

/// With a shorter row of taps, a gradient that is not zero has too little to do.
bool repays_skipping(const Convolution& convolution) {
  constexpr Index shortest_run = 64;
  const Window& window = convolution.window;
  return convolution.sparse_gradient && convolution.groups == 1 && window.dilation.width == 1 &&
         window.kernel.width * convolution.input.last() >= shortest_run &&
         convolution.filters >= floats_per_line;
}

/// oneDNN has the fastest direct convolutions. Ours win only by multiplying less, and then they
/// beat its bf16 too.
Methods methods_for(const Convolution& convolution, Arithmetic wanted = arithmetic()) {
  Methods methods{&onednn_forward, &onednn_backward};
  if (wanted == Arithmetic::portable) {
    methods = is_depthwise(convolution) ? Methods{&depthwise_forward, &depthwise_backward}
                                        : Methods{&direct_forward, &direct_backward};
  } else if (unit().lanes == 1) {
    return methods;
  }
  if (repays_winograd(convolution)) {
    methods = {&winograd_forward, &winograd_backward};
  } else if (repays_patches(convolution)) {
    methods = {&patches_forward, &patches_backward};
  } else if (repays_f32_patches(convolution)) {
    methods.backward = &f32_patches_backward;
  }
  if (repays_skipping(convolution)) {
    methods.backward = &direct_backward;
  }
  return methods;
}

}  // namespace
}  // namespace kernels

bool gains_from_many_images(const Convolution& convolution) {
  Convolution many = convolution;
  many.images = 1 << 20;
  return kernels::repays_winograd(many) && !kernels::repays_winograd(convolution);
}

Index packed_size(const Convolution& convolution) {
  if (convolution.weight_shape().size() > Window::largest_tensor) {
    throw InputError("its weights are " + convolution.weight_shape().text() +
                         ", over the limit of 500 million values",
                     "use fewer filters or a smaller kernel");
  }
  Index most = 0;
  for (const Precision precision : {Precision::f32, Precision::bf16, Precision::int16}) {
    Convolution variant = convolution.in(is_supported(precision) ? precision : Precision::f32);
    for (const bool sparse : {false, true}) {
      variant.sparse_gradient = sparse;
      for (const Arithmetic arithmetic : {Arithmetic::native, Arithmetic::portable}) {
        const kernels::Methods methods = kernels::methods_for(variant, arithmetic);
        most = std::max(most,
                        methods.backward_start(variant) +
                            (variant.has_backward ? methods.backward->packed_floats(variant) : 0));
      }
    }
  }
  return most;
}

void pack_weights(const Convolution& convolution, std::span<const float> weights,
                  std::span<float> packed) {
  const kernels::Methods methods = kernels::methods_for(convolution);
  if (convolution.has_forward) {
    methods.forward->pack(convolution, weights.data(), packed.data());
  }
  if (convolution.has_backward) {
    methods.backward->pack(convolution, weights.data(),
                           &packed[methods.backward_start(convolution)]);
  }
}

void convolve(const Convolution& convolution, ConstTensor input, std::span<const float> packed,
              std::span<const float> bias, Tensor output) {
  kernels::methods_for(convolution)
      .forward->convolve(convolution, input, packed.data(),
                         convolution.has_bias ? bias.data() : nullptr, output);
}

void convolve_backward(const Convolution& convolution, ConstTensor output_gradient,
                       std::span<const float> packed, Tensor input_gradient) {
  const kernels::Methods methods = kernels::methods_for(convolution);
  methods.backward->input_gradient(convolution, output_gradient,
                                   &packed[methods.backward_start(convolution)], input_gradient);
}

void add_weight_gradient(const Convolution& convolution, ConstTensor input,
                         ConstTensor output_gradient, std::span<float> weight_gradient) {
  kernels::methods_for(convolution)
      .backward->add_weight_gradient(convolution, input, output_gradient, weight_gradient.data());
}

}  // namespace netkiln
