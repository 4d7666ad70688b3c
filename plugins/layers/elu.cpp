#include <netkiln/activation.hpp>
#include <netkiln/layer.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct EluLayer : Layer {
  static void describe(Spec<EluLayer>& spec) {
    spec.summary("x where it is positive, and exp(x) - 1 elsewhere.");
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.in_place = true;
    setup.backward_reads_input = false;
    setup.keeps_zero_gradients = true;
    return setup.input();
  }

  void forward(const Pass& pass) const override {
    activate(Activation::elu, pass.input(), pass.output);
  }

  void backward(const Pass& pass) const override {
    for_each_index(pass.output.size(),
                   [y = pass.output, dy = pass.output_gradient, dx = pass.input_gradient()](
                       Index i) { dx[i] = dy[i] * (y[i] > 0 ? 1.0F : y[i] + 1); });
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Elu", {node.input()});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_elu, registry) { registry.add<netkiln::EluLayer>("elu"); }
