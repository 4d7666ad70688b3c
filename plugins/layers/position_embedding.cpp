#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct PositionEmbeddingLayer : Layer {
  Choice<Initializer> weight_init{"normal"};

  static void describe(Spec<PositionEmbeddingLayer>& spec) {
    spec.summary("Adds a learned row to each step, by its position from the sequence's start.");
    spec.option("weight_init", &PositionEmbeddingLayer::weight_init, "First values of those rows.");
  }

  Sees sees() const override { return Sees::sequences; }

  Shape setup(LayerSetup& setup) override {
    const Shape& shape = setup.sequence();
    setup.parameters.push_back({"weight", shape, weight_init, 0, shape[1], shape[0]});
    setup.is_causal = true;
    setup.kept = 0;
    setup.in_place = true;
    setup.backward_reads_input = setup.backward_reads_output = false;
    return shape;
  }

  void forward(const Pass& pass) const override {
    const float* positions = &pass.parameters[0][pass.past * pass.output.width];
    for (Index number = 0; number < pass.sequences.count; ++number) {
      const Tensor y = pass.sequences.of(pass.output, number);
      for_each_index(y.size(), [=, x = pass.sequences.of(pass.input(), number)](Index i) {
        y[i] = x[i] + positions[i];
      });
    }
  }

  void backward(const Pass& pass) const override {
    for (Index number = 0; number < pass.sequences.count; ++number) {
      const ConstTensor dy = pass.sequences.of(pass.output_gradient, number);
      for_each_index(dy.size(),
                     [dy, total = pass.parameter_gradients[0]](Index i) { total[i] += dy[i]; });
    }
    copy_rows(pass.output_gradient, pass.input_gradient());
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Add", {node.input(), node.parameter(0)});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_position_embedding, registry) {
  registry.add<netkiln::PositionEmbeddingLayer>("position_embedding");
}
