#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct MultiplyLayer : Layer {
  static void describe(Spec<MultiplyLayer>& spec) {
    spec.summary("The element-wise product of two or more inputs of one shape.");
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.backward_reads_output = false;
    return common_shape(setup);
  }

  /// `result = start × every input but one`.
  static void multiply_others(ConstTensor start, const Pass& pass, Index left_out, Tensor result) {
    for (Index number = 0; number < std::ssize(pass.inputs); ++number) {
      if (number != left_out) {
        for_each_index(result.size(), [start, factor = pass.inputs[number], result](Index i) {
          result[i] = start[i] * factor[i];
        });
        start = result;
      }
    }
  }

  void forward(const Pass& pass) const override {
    multiply_others(pass.input(), pass, 0, pass.output);
  }

  void backward(const Pass& pass) const override {
    for (Index number = 0; number < std::ssize(pass.inputs); ++number) {
      multiply_others(pass.output_gradient, pass, number, pass.input_gradients[number]);
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    std::string product = node.input();
    for (const std::string& factor : std::span(node.inputs()).subspan(1)) {
      product = node.add("Mul", {product, factor});
    }
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_multiply, registry) { registry.add<netkiln::MultiplyLayer>("multiply"); }
