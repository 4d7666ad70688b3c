#include <netkiln/layer.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct LeakyReluLayer : Layer {
  float slope = 0.01F;

  static void describe(Spec<LeakyReluLayer>& spec) {
    spec.summary("x where it is positive, and slope × x elsewhere.");
    spec.option("slope", &LeakyReluLayer::slope, "The slope below zero.");
  }

  /// Whether the output is positive exactly where the input is.
  bool keeps_sign() const { return slope >= 0; }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.in_place = keeps_sign();
    setup.backward_reads_input = !keeps_sign();
    setup.backward_reads_output = keeps_sign();
    setup.keeps_zero_gradients = true;
    return setup.input();
  }

  void forward(const Pass& pass) const override {
    for_each_index(pass.output.size(), [below = slope, x = pass.input(), y = pass.output](Index i) {
      y[i] = x[i] * (x[i] > 0 ? 1.0F : below);
    });
  }

  void backward(const Pass& pass) const override {
    const ConstTensor sign = keeps_sign() ? ConstTensor(pass.output) : pass.input();
    for_each_index(pass.output_gradient.size(),
                   [below = slope, sign, dy = pass.output_gradient, dx = pass.input_gradient()](
                       Index i) { dx[i] = dy[i] * (sign[i] > 0 ? 1.0F : below); });
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("LeakyRelu", {node.input()}, {{"alpha", slope}});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_leaky_relu, registry) {
  registry.add<netkiln::LeakyReluLayer>("leaky_relu");
}
