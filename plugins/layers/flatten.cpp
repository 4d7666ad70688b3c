#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>

namespace netkiln {
namespace {

struct FlattenLayer : Layer {
  Shape input_shape;

  static void describe(Spec<FlattenLayer>& spec) {
    spec.summary("Makes one flat row of its input, channel first as PyTorch does.");
  }

  Shape setup(LayerSetup& setup) override {
    input_shape = setup.input();
    setup.is_view = is_channels_first(input_shape);
    setup.backward_reads_input = false;
    setup.backward_reads_output = false;
    return {input_shape.size()};
  }

  void forward(const Pass& pass) const override {
    to_channels_first(input_shape, pass.input(), pass.output);
  }

  void backward(const Pass& pass) const override {
    to_channels_last(input_shape, pass.output_gradient, pass.input_gradient());
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Flatten", {node.input()});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_flatten, registry) { registry.add<netkiln::FlattenLayer>("flatten"); }
