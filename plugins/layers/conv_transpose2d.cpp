#include "add_to_rows.hpp"
#include "convolution_layer.hpp"

namespace netkiln {
namespace {

/// `convolution` leads from this layer's output to its input. Its backward pass is this layer's
/// forward one, and its weights are in the layout that PyTorch gives this layer's.
struct ConvTranspose2dLayer : ConvolutionLayer<Layer> {
  Pair output_padding;

  static void describe(Spec<ConvTranspose2dLayer>& spec) {
    spec.summary("The transpose of a 2D convolution, which with a stride enlarges an image.");
    describe_convolution(spec, "How far apart the input's pixels land in the output.",
                         "Pixels cut from each side; `same` multiplies the image's size by the "
                         "stride.");
    spec.option("output_padding", &ConvTranspose2dLayer::output_padding,
                "Pixels added at the bottom and the right, fewer than the stride.")
        .at_least(0)
        .at_most(Window::largest_extent);
  }

  void validate() const override {
    if (!padding.word.empty() && output_padding != Pair{}) {
      throw InputError::in_option("output_padding", "`padding: same` decides the output's size",
                                  "remove 'output_padding', or give the padding as a number");
    }
    if (output_padding.height >= stride.height || output_padding.width >= stride.width) {
      throw InputError::in_option("output_padding", "'output_padding' must be less than the stride",
                                  "for a larger output, use less padding or a larger kernel");
    }
    check_groups_divide(filters.value, "filters");
  }

  /// Sets the window's padding along an axis, and returns the output's extent.
  Index fit_axis(Window& window, Index Pair::*axis, Index extent) const {
    const Index whole = (extent - 1) * stride.*axis + window.span().*axis;
    const Index cut = padding.word.empty() ? 2 * padding.value.*axis - output_padding.*axis
                                           : whole - extent * stride.*axis;
    window.before.*axis =
        padding.word.empty() ? padding.value.*axis : std::max<Index>((cut + 1) / 2, 0);
    window.after.*axis = std::max<Index>(cut - window.before.*axis, 0);
    return whole - cut;
  }

  Shape setup(LayerSetup& setup) override {
    const Index channels = output_channels(setup);
    const Shape& input = setup.image();
    Window window{kernel, stride, dilation};
    Shape output{fit_axis(window, &Pair::height, input[0]),
                 fit_axis(window, &Pair::width, input[1]), channels};
    if (output[0] < 1 || output[1] < 1) {
      throw InputError::in_option(
          "padding", "its input is " + input.text() + ", and the padding cuts all its output away",
          "use less padding or a larger kernel");
    }
    if (output.size() > Window::largest_tensor) {
      throw InputError(
          "its output is " + output.text() + ", over the limit of 500 million values an image",
          "use a smaller stride or fewer filters");
    }
    convolution = {output, input.last(), groups, window};
    declare_needs(setup, channels);
    setup.parameters[0].output_axis = 1;
    return output;
  }

  Matrix pixels(Tensor images) const {
    return matrix(with_width(images, convolution.input.last()));
  }

  void pack(const Pass& pass) const override {
    pack_weights(convolution.in(pass.precision), pass.parameters[0], pass.packed);
  }

  void forward(const Pass& pass) const override {
    convolve_backward(convolution.in(pass.precision), pass.input(), pass.packed, pass.output);
    if (bias) {
      add_to_rows(pass.parameters[1].data(), 0, pixels(pass.output));
    }
  }

  void backward(const Pass& pass) const override {
    if (!pass.parameter_gradients.empty()) {
      add_weight_gradient(convolution.in(pass.precision), pass.output_gradient, pass.input(),
                          pass.parameter_gradients[0]);
      if (bias) {
        add_rows(matrix(with_width(pass.output_gradient, convolution.input.last())),
                 pass.parameter_gradients[1]);
      }
    }
    if (!pass.input_gradient().empty()) {
      convolve(convolution.in(pass.precision), pass.output_gradient, pass.packed, {},
               pass.input_gradient());
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    const Window& window = convolution.window;
    const auto unreached = [&](Index Pair::*axis, Index extent) {
      return (window.before.*axis + extent + window.after.*axis - window.span().*axis) %
             stride.*axis;
    };
    add_onnx_operator(
        node, "ConvTranspose",
        {{"output_padding", std::vector{unreached(&Pair::height, convolution.input[0]),
                                        unreached(&Pair::width, convolution.input[1])}}});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_conv_transpose2d, registry) {
  registry.add<netkiln::ConvTranspose2dLayer>("conv_transpose2d");
}
