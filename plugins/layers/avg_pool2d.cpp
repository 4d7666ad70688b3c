#include <netkiln/pooling_layer.hpp>

namespace netkiln {
namespace {

struct AvgPool2dLayer : SlidingPoolingLayer {
  static void describe(Spec<AvgPool2dLayer>& spec) {
    spec.summary("The mean of each window, channel by channel. Padding counts as zeros.");
    describe_window(spec);
  }

  Shape setup(LayerSetup& setup) override { return plan(setup, window()); }

  void forward(const Pass& pass) const override {
    average_pool(pooling, pass.input(), pass.output);
  }

  void backward(const Pass& pass) const override {
    average_pool_backward(pooling, pass.output_gradient, pass.input_gradient());
  }

  bool export_onnx(OnnxNode& node) const override {
    std::vector<OnnxAttribute> attributes = window().onnx_attributes();
    attributes.push_back({"count_include_pad", Index{1}});
    node.add("AveragePool", {node.input()}, attributes);
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_avg_pool2d, registry) {
  registry.add<netkiln::AvgPool2dLayer>("avg_pool2d");
}
