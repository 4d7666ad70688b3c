#include "step_pooling.hpp"

namespace netkiln {
namespace {

struct GlobalMaxPool1dLayer : StepPoolingLayer<MaximumOfPool> {
  static void describe(Spec<GlobalMaxPool1dLayer>& spec) {
    spec.summary("The largest value of each channel over a sequence's steps, as a flat row.");
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("ReduceMax", {node.padded_with(node.input(), input[0], -INFINITY)},
             {{"axes", std::vector<Index>{1}}, {"keepdims", Index{0}}});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_global_max_pool1d, registry) {
  registry.add<netkiln::GlobalMaxPool1dLayer>("global_max_pool1d");
}
