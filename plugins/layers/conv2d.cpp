#include <netkiln/convolution.hpp>
#include <netkiln/layout.hpp>
#include <netkiln/matmul.hpp>

namespace netkiln {
namespace {

struct Conv2dLayer : Layer {
  OrWord<Index> filters;
  Pair kernel;
  Pair stride{1, 1};
  OrWord<Pair> padding;
  Pair dilation{1, 1};
  Index groups = 1;
  bool bias = true;
  Choice<Initializer> weight_init{"fan_in_uniform"};
  Choice<Initializer> bias_init{"fan_in_uniform"};

  Convolution convolution;

  static void describe(Spec<Conv2dLayer>& spec) {
    using Self = Conv2dLayer;
    constexpr Index largest = Window::largest_extent;
    spec.summary("A 2D convolution over an image of height×width×channels.");
    spec.option("filters", &Self::filters,
                "The output's channels; `auto` is as many as the loss needs.")
        .required()
        .at_least(1)
        .or_word("auto");
    spec.option("kernel", &Self::kernel, "The filters' size: one number, or [height, width].")
        .required()
        .at_least(1)
        .at_most(largest);
    spec.option("stride", &Self::stride, "The step between positions.")
        .at_least(1)
        .at_most(largest);
    spec.option("padding", &Self::padding, "Zeros on each side; `same` keeps the image's size.")
        .at_least(0)
        .at_most(largest)
        .or_word("same");
    spec.option("dilation", &Self::dilation, "The distance between the kernel's taps.")
        .at_least(1)
        .at_most(largest);
    spec.option("groups", &Self::groups, "Splits channels and filters into separate convolutions.")
        .at_least(1);
    spec.option("bias", &Self::bias, "Adds a learned value to each filter's output.");
    spec.option("weight_init", &Self::weight_init, "The weights' first values.");
    spec.option("bias_init", &Self::bias_init, "The bias's first values.");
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

  void check_groups_divide(Index count, const std::string& what) const {
    if (count % groups != 0) {
      throw InputError::in_option(
          "groups",
          std::to_string(groups) + " groups do not divide its " + std::to_string(count) + ' ' +
              what,
          "choose a number that divides both the input's channels and the filters");
    }
  }

  Window window() const {
    Window result{kernel, stride, dilation, padding.value, padding.value};
    if (!padding.word.empty()) {
      result.pad_to_keep_size();
    }
    return result;
  }

  Shape setup(LayerSetup& setup) override {
    check_groups_divide(setup.image().last(), "input channels");
    const Index channels = filters.word.empty() ? filters.value : setup.channels_needed;
    if (channels == 0) {
      throw InputError::in_option("filters", "'filters: auto' needs a dataset and a loss",
                                  "write the number of channels");
    }
    check_groups_divide(channels, "filters");
    convolution = {setup.image(), channels, groups, window(), bias};
    Shape output = convolution.output();
    setup.packed = packed_size(convolution);

    const Shape weights = convolution.weight_shape();
    const Index fan_in = weights.size() / channels;
    const Index fan_out = channels * kernel.height * kernel.width;
    setup.parameters.push_back({"weight", weights, weight_init, 0, fan_in, fan_out});
    if (bias) {
      setup.parameters.push_back({"bias", {channels}, bias_init, 0, fan_in, fan_out});
    }
    setup.flops = 2.0 * static_cast<double>(fan_in) * static_cast<double>(output.size());
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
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
    std::vector<std::string> operands{node.input(), node.parameter(0)};
    if (bias) {
      operands.push_back(node.parameter(1));
    }
    std::vector<OnnxAttribute> attributes = convolution.window.onnx_attributes();
    attributes.push_back({"dilations", std::vector{dilation.height, dilation.width}});
    attributes.push_back({"group", groups});
    node.add("Conv", operands, attributes);
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_conv2d, registry) { registry.add<netkiln::Conv2dLayer>("conv2d"); }
