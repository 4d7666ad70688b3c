#include <fmt/format.h>

#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct PositionEmbeddingLayer : Layer {
  std::optional<Index> count;
  Index first = 0;
  Choice<Initializer> weight_init{"normal"};

  static void describe(Spec<PositionEmbeddingLayer>& spec) {
    spec.summary("Adds a learned row to each step, by its position from the sequence's start.");
    spec.option("count", &PositionEmbeddingLayer::count,
                "Rows. By default as many as the longest sequence needs.")
        .at_least(1);
    spec.option("first", &PositionEmbeddingLayer::first, "The row of a sequence's first step.")
        .at_least(0)
        .at_most(Index{1} << 24U);
    spec.option("weight_init", &PositionEmbeddingLayer::weight_init,
                "Initial values of those rows.");
  }

  Sees sees() const override { return Sees::sequences; }

  Shape setup(LayerSetup& setup) override {
    const Shape& shape = setup.sequence();
    steps_ = shape[0];
    const Index rows = count.value_or(first + steps_);
    if (first + steps_ > rows) {
      throw InputError::in_option(
          "count",
          fmt::format("it has positions for {} steps, but a row has up to {}", rows - first,
                      steps_),
          "shorten the rows");
    }
    setup.parameters.push_back({"weight", {rows, shape[1]}, weight_init, 0, shape[1], rows});
    setup.is_causal = true;
    setup.kept = 0;
    setup.in_place = true;
    setup.skips_unwanted_gradients = true;
    setup.backward_reads_input = setup.backward_reads_output = false;
    return shape;
  }

  void forward(const Pass& pass) const override {
    const float* positions = &pass.parameters[0][(first + pass.past) * pass.output.width];
    for (Index number = 0; number < pass.sequences.count; ++number) {
      const Tensor y = pass.sequences.of(pass.output, number);
      for_each_index(y.size(), [=, x = pass.sequences.of(pass.input(), number)](Index i) {
        y[i] = x[i] + positions[i];
      });
    }
  }

  void backward(const Pass& pass) const override {
    for (Index number = 0; number < pass.sequences.count && !pass.parameter_gradients.empty();
         ++number) {
      float* total = &pass.parameter_gradients[0][first * pass.output_gradient.width];
      const ConstTensor dy = pass.sequences.of(pass.output_gradient, number);
      for_each_index(dy.size(), [dy, total](Index i) { total[i] += dy[i]; });
    }
    if (!pass.input_gradient().empty()) {
      copy_rows(pass.output_gradient, pass.input_gradient());
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Add", {node.input(), node.add("Slice", {node.parameter(0), node.integers({first}),
                                                      node.integers({first + steps_})})});
    return true;
  }

 private:
  Index steps_ = 0;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_position_embedding, registry) {
  registry.add<netkiln::PositionEmbeddingLayer>("position_embedding");
}
