#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>

namespace netkiln {
namespace {

struct TransposeLayer : Layer {
  /// The input as an image of one column, whose channels it puts first.
  Shape as_image;

  static void describe(Spec<TransposeLayer>& spec) {
    spec.summary("Swaps a sequence's steps and channels, so that `linear` acts along the steps.");
  }

  Shape setup(LayerSetup& setup) override {
    const Shape& input = setup.sequence();
    as_image = {input[0], 1, input[1]};
    setup.backward_reads_input = setup.backward_reads_output = false;
    return {input[1], input[0]};
  }

  void forward(const Pass& pass) const override {
    to_channels_first(as_image, pass.input(), pass.output);
  }

  void backward(const Pass& pass) const override {
    to_channels_last(as_image, pass.output_gradient, pass.input_gradient());
  }

  bool export_onnx(OnnxNode& node) const override {
    node.transposed(node.input(), {0, 2, 1});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_transpose, registry) { registry.add<netkiln::TransposeLayer>("transpose"); }
