#include "step_pooling.hpp"

namespace netkiln {
namespace {

struct AvgPool1dLayer : SlidingStepPoolingLayer<MeanOfPool> {
  static void describe(Spec<AvgPool1dLayer>& spec) {
    spec.summary("The mean of each window of steps, channel by channel.");
    describe_window(spec);
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string means = window().export_onnx(node, "AveragePool", input[0], 0, {},
                                                   {{"count_include_pad", Index{1}}});
    if (!node.lengths().empty()) {
      // A sequence may be shorter than the kernel.
      const std::string size = node.scalar(static_cast<float>(kernel));
      const std::string padded =
          node.add("Add", {lengths_as_floats(node), node.scalar(static_cast<float>(2 * padding))});
      node.add("Mul",
               {means, node.reshaped(node.add("Div", {size, node.add("Min", {size, padded})}),
                                     {-1, 1, 1})});
    }
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_avg_pool1d, registry) {
  registry.add<netkiln::AvgPool1dLayer>("avg_pool1d");
}
