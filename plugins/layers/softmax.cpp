#include <netkiln/activation.hpp>
#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vector_math.hpp>

namespace netkiln {
namespace {

struct SoftmaxLayer : Layer {
  Shape shape;

  static void describe(Spec<SoftmaxLayer>& spec) {
    spec.summary("Turns the scores along the last axis into probabilities.");
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.scores = LayerSetup::Scores::zero_to_one;
    setup.in_place = true;
    setup.backward_reads_input = false;
    shape = setup.input();
    if (shape.last() == 1) {
      throw InputError(
          "its input is " + shape.text() + ", and the softmax of one value is always 1",
          "remove it, or use sigmoid for a single probability");
    }
    return shape;
  }

  void forward(const Pass& pass) const override {
    softmax_rows(with_width(pass.input(), shape.last()), with_width(pass.output, shape.last()));
  }

  void backward(const Pass& pass) const override {
    const ConstTensor y = with_width(pass.output, shape.last());
    const ConstTensor dy = with_width(pass.output_gradient, shape.last());
    const Tensor dx = with_width(pass.input_gradient(), shape.last());
    for (Index row = 0; row < y.rows; ++row) {
      const float* shares = &y(row, 0);
      const float* slopes = &dy(row, 0);
      const auto expected =
          static_cast<float>(sum_over(y.width, [=](Index i) { return shares[i] * slopes[i]; }));
      for_each_index(y.width, [=, result = &dx(row, 0)](Index i) {
        result[i] = shares[i] * (slopes[i] - expected);
      });
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Softmax", {node.input()}, {{"axis", OnnxNode::last_axis(shape)}});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_softmax, registry) { registry.add<netkiln::SoftmaxLayer>("softmax"); }
