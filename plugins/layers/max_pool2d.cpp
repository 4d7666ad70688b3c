#include <netkiln/pooling_layer.hpp>

namespace netkiln {
namespace {

struct MaxPool2dLayer : SlidingPoolingLayer {
  static void describe(Spec<MaxPool2dLayer>& spec) {
    spec.summary("The largest value of each window, channel by channel.");
    describe_window(spec);
  }

  Shape setup(LayerSetup& setup) override {
    Shape output = plan(setup, window());
    setup.saved_per_row = output.size();
    setup.thins_gradient = output.size() <= setup.input().size() / 4;
    return output;
  }

  void forward(const Pass& pass) const override {
    max_pool(pooling, pass.input(), pass.output, pass.saved);
  }

  void backward(const Pass& pass) const override {
    max_pool_backward(pooling, pass.output_gradient, pass.saved, pass.input_gradient());
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("MaxPool", {node.input()}, window().onnx_attributes());
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_max_pool2d, registry) {
  registry.add<netkiln::MaxPool2dLayer>("max_pool2d");
}
