#include <algorithm>
#include <netkiln/layer.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct EnsembleLayer : Layer {
  Index members = 8;
  Choice<Initializer> weight_init{"normal"};

  static void describe(Spec<EnsembleLayer>& spec) {
    spec.summary(
        "Copies a row for each member of an ensemble, times that member's learned scales. A head "
        "that reads members × outputs gives each its own loss, and predicts their average.");
    spec.option("members", &EnsembleLayer::members, "How many there are.")
        .at_least(2)
        .at_most(1024);
    spec.option("weight_init", &EnsembleLayer::weight_init, "Initial values of the scales.");
  }

  bool flattens_input() const override { return true; }

  Shape setup(LayerSetup& setup) override {
    Shape shape{members, setup.input().size()};
    setup.parameters.push_back({"weight", shape, weight_init});
    setup.members = members;
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return shape;
  }

  void forward(const Pass& pass) const override {
    const Index width = pass.input().width;
    for (Index row = 0; row < pass.rows; ++row) {
      for (Index first = 0; first < pass.output.width; first += width) {
        for_each_index(width, [x = &pass.input()(row, 0), scale = &pass.parameters[0][first],
                               y = &pass.output(row, first)](Index i) { y[i] = x[i] * scale[i]; });
      }
    }
  }

  void backward(const Pass& pass) const override {
    const Index width = pass.input().width;
    const auto add_product = [width](const float* left, const float* right, float* total) {
      for_each_index(width, [=](Index i) { total[i] += left[i] * right[i]; });
    };
    const Tensor dx = pass.input_gradient();
    std::ranges::fill(dx.all(), 0.0F);
    for (Index row = 0; row < pass.rows; ++row) {
      for (Index first = 0; first < pass.output_gradient.width; first += width) {
        const float* dy = &pass.output_gradient(row, first);
        if (!dx.empty()) {
          add_product(dy, &pass.parameters[0][first], &dx(row, 0));
        }
        if (!pass.parameter_gradients.empty()) {
          add_product(dy, &pass.input()(row, 0), &pass.parameter_gradients[0][first]);
        }
      }
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string rows =
        node.add("Unsqueeze", {node.add("Flatten", {node.input()}), node.integers({1})});
    node.add("Mul", {rows, node.parameter(0)});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_ensemble, registry) { registry.add<netkiln::EnsembleLayer>("ensemble"); }
