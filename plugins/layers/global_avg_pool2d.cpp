#include <netkiln/pooling_layer.hpp>

namespace netkiln {
namespace {

struct GlobalAvgPool2dLayer : PoolingLayer {
  static void describe(Spec<GlobalAvgPool2dLayer>& spec) {
    spec.summary("The mean of each channel over the whole image, as a flat row.");
  }

  Shape setup(LayerSetup& setup) override {
    const Pair whole{setup.image()[0], setup.image()[1]};
    return {plan(setup, {.kernel = whole, .stride = whole}).last()};
  }

  void forward(const Pass& pass) const override {
    average_pool(pooling, pass.input(), pass.output);
  }

  void backward(const Pass& pass) const override {
    average_pool_backward(pooling, pass.output_gradient, pass.input_gradient());
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Flatten", {node.add("GlobalAveragePool", {node.input()})});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_global_avg_pool2d, registry) {
  registry.add<netkiln::GlobalAvgPool2dLayer>("global_avg_pool2d");
}
