#include <netkiln/activation.hpp>
#include <netkiln/layer.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct TanhLayer : Layer {
  static void describe(Spec<TanhLayer>& spec) { spec.summary("The hyperbolic tangent."); }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.in_place = true;
    setup.backward_reads_input = false;
    setup.keeps_zero_gradients = true;
    return setup.input();
  }

  void forward(const Pass& pass) const override {
    activate(Activation::tanh, pass.input(), pass.output);
  }

  void backward(const Pass& pass) const override {
    for_each_index(pass.output.size(),
                   [y = pass.output, dy = pass.output_gradient,
                    dx = pass.input_gradient()](Index i) { dx[i] = dy[i] * (1 - y[i] * y[i]); });
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Tanh", {node.input()});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_tanh, registry) { registry.add<netkiln::TanhLayer>("tanh"); }
