#include "step_pooling.hpp"

namespace netkiln {
namespace {

struct MaxPool1dLayer : SlidingStepPoolingLayer<MaximumOfPool> {
  static void describe(Spec<MaxPool1dLayer>& spec) {
    spec.summary("The largest value of each window of steps, channel by channel.");
    describe_window(spec);
  }

  bool export_onnx(OnnxNode& node) const override {
    window().export_onnx(node, "MaxPool", input[0], -INFINITY, {}, {});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_max_pool1d, registry) {
  registry.add<netkiln::MaxPool1dLayer>("max_pool1d");
}
