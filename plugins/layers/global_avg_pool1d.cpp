#include "step_pooling.hpp"

namespace netkiln {
namespace {

struct GlobalAvgPool1dLayer : StepPoolingLayer<MeanOfPool> {
  static void describe(Spec<GlobalAvgPool1dLayer>& spec) {
    spec.summary("The mean of each channel over a sequence's steps, as a flat row.");
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string count = node.lengths().empty()
                                  ? node.scalar(static_cast<float>(input[0]))
                                  : node.reshaped(lengths_as_floats(node), {-1, 1});
    const std::string sum =
        node.add("ReduceSum", {node.padded_with(node.input(), input[0], 0), node.integers({1})},
                 {{"keepdims", Index{0}}});
    node.add("Div", {sum, count});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_global_avg_pool1d, registry) {
  registry.add<netkiln::GlobalAvgPool1dLayer>("global_avg_pool1d");
}
