#include <netkiln/layer.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct ReluLayer : Layer {
  static void describe(Spec<ReluLayer>& spec) { spec.summary("max(x, 0)."); }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.scores = LayerSetup::Scores::never_negative;
    setup.in_place = true;
    setup.backward_reads_input = false;
    setup.keeps_zero_gradients = true;
    return setup.input();
  }

  // The comparison lets NaN through, so that a run that diverges shows it in its loss.
  void forward(const Pass& pass) const override {
    for_each_index(pass.output.size(),
                   [x = pass.input(), y = pass.output](Index i) { y[i] = x[i] < 0 ? 0.0F : x[i]; });
  }

  void backward(const Pass& pass) const override {
    for_each_index(pass.output.size(), [y = pass.output, dy = pass.output_gradient,
                                        dx = pass.input_gradient()](Index i) {
      const float gradient = dy[i];
      dx[i] = y[i] <= 0 ? 0.0F : gradient;
    });
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Relu", {node.input()});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_relu, registry) { registry.add<netkiln::ReluLayer>("relu"); }
