#include "convolution_layer.hpp"

namespace netkiln {
namespace {

struct Conv2dLayer : ConvolutionLayer {
  static void describe(Spec<Conv2dLayer>& spec) {
    spec.summary("A 2D convolution over an image of height×width×channels.");
    describe_convolution(spec, "The step between positions.",
                         "Zeros on each side; `same` keeps the image's size.");
  }

  void validate() const override {
    if (!padding.word.empty() && stride != Pair{1, 1}) {
      throw InputError::in_option(
          "padding", "`same` keeps the image's size, so it needs a stride of 1",
          "give the padding as a number: " + std::to_string(window().after.height) +
              " suits this kernel");
    }
    check_groups_divide(filters.value, "filters");
  }

  Window window() const {
    Window result{kernel, stride, dilation, padding.value, padding.value};
    if (!padding.word.empty()) {
      result.pad_to_keep_size();
    }
    return result;
  }

  Shape setup(LayerSetup& setup) override {
    convolution = {setup.image(), output_channels(setup), groups, window(), bias};
    Shape output = convolution.output();
    declare_needs(setup, convolution.filters);
    return output;
  }

  void pack(const Pass& pass) const override {
    pack_weights(convolution.in(pass), pass.parameters[0], pass.packed);
  }

  void forward(const Pass& pass) const override {
    const std::span<const float> addends = bias ? pass.parameters[1] : std::span<float>();
    convolve(convolution.in(pass), pass.input(), pass.packed, addends, pass.output);
  }

  void backward(const Pass& pass) const override {
    if (!pass.parameter_gradients.empty()) {
      add_weight_gradient(convolution.in(pass), pass.input(), pass.output_gradient,
                          pass.parameter_gradients[0]);
      if (bias) {
        add_rows(matrix(with_width(pass.output_gradient, convolution.filters)),
                 pass.parameter_gradients[1]);
      }
    }
    if (!pass.input_gradient().empty()) {
      convolve_backward(convolution.in(pass), pass.output_gradient, pass.packed,
                        pass.input_gradient());
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    add_onnx_operator(node, "Conv");
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_conv2d, registry) { registry.add<netkiln::Conv2dLayer>("conv2d"); }
