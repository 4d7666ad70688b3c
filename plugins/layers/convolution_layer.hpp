#pragma once

#include <netkiln/convolution.hpp>
#include <netkiln/layout.hpp>
#include <netkiln/matmul.hpp>

namespace netkiln {

/// What a convolution and its transpose share.
template <class Base>
struct ConvolutionLayer : Base {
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

  template <class T>
  static void describe_convolution(Spec<T>& spec, const char* stride_help,
                                   const char* padding_help) {
    constexpr Index largest = Window::largest_extent;
    spec.option("filters", &T::filters,
                "The output's channels; `auto` is as many as the loss needs.")
        .required()
        .at_least(1)
        .or_word("auto");
    spec.option("kernel", &T::kernel, "The filters' size: one number, or [height, width].")
        .required()
        .at_least(1)
        .at_most(largest);
    spec.option("stride", &T::stride, stride_help).at_least(1).at_most(largest);
    spec.option("padding", &T::padding, padding_help).at_least(0).at_most(largest).or_word("same");
    spec.option("dilation", &T::dilation, "The distance between the kernel's taps.")
        .at_least(1)
        .at_most(largest);
    spec.option("groups", &T::groups, "Splits channels and filters into separate convolutions.")
        .at_least(1);
    spec.option("bias", &T::bias, "Adds a learned value to each filter's output.");
    spec.option("weight_init", &T::weight_init, "The weights' initial values.");
    spec.option("bias_init", &T::bias_init, "The bias's initial values.");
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

  Index output_channels(const LayerSetup& setup) const {
    check_groups_divide(setup.image().last(), "input channels");
    const Index channels = filters.word.empty() ? filters.value : setup.channels_needed;
    if (channels == 0) {
      throw InputError::in_option("filters", "'filters: auto' needs a dataset and a loss",
                                  "write the number of channels");
    }
    check_groups_divide(channels, "filters");
    return channels;
  }

  /// Once `convolution` is set. As in PyTorch, the fans are those of the weights' two first axes.
  void declare_needs(LayerSetup& setup, Index channels) const {
    setup.packed = packed_size(convolution);
    const Shape weights = convolution.weight_shape();
    const Index fan_in = weights.size() / weights[0];
    const Index fan_out = weights.size() / weights[1];
    setup.parameters.push_back({"weight", weights, weight_init, 0, fan_in, fan_out});
    if (bias) {
      setup.parameters.push_back({"bias", {channels}, bias_init, 0, fan_in, fan_out});
    }
    setup.flops =
        2.0 * static_cast<double>(fan_in) * static_cast<double>(convolution.output().size());
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
  }

  void add_onnx_operator(OnnxNode& node, const std::string& type,
                         std::vector<OnnxAttribute> attributes = {}) const {
    std::vector<std::string> operands{node.input(), node.parameter(0)};
    if (bias) {
      operands.push_back(node.parameter(1));
    }
    std::ranges::move(convolution.window.onnx_attributes(), std::back_inserter(attributes));
    attributes.push_back({"dilations", std::vector{dilation.height, dilation.width}});
    attributes.push_back({"group", groups});
    node.add(type, operands, attributes);
  }
};

}  // namespace netkiln
