#include <netkiln/activation.hpp>
#include <netkiln/layer.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct SigmoidLayer : Layer {
  static void describe(Spec<SigmoidLayer>& spec) { spec.summary("1 / (1 + exp(-x))."); }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.scores = LayerSetup::Scores::zero_to_one;
    setup.in_place = true;
    setup.backward_reads_input = false;
    setup.keeps_zero_gradients = true;
    return setup.input();
  }

  void forward(const Pass& pass) const override {
    activate(Activation::sigmoid, pass.input(), pass.output);
  }

  void backward(const Pass& pass) const override {
    for_each_index(pass.output.size(),
                   [y = pass.output, dy = pass.output_gradient,
                    dx = pass.input_gradient()](Index i) { dx[i] = dy[i] * (1 - y[i]) * y[i]; });
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Sigmoid", {node.input()});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_sigmoid, registry) { registry.add<netkiln::SigmoidLayer>("sigmoid"); }
