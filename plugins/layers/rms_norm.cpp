#include <limits>
#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vector_math.hpp>

namespace netkiln {
namespace {

struct RmsNormLayer : Layer {
  float epsilon = std::numeric_limits<float>::epsilon();
  Shape shape;

  static void describe(Spec<RmsNormLayer>& spec) {
    spec.summary("Divides by the root mean square along the last axis, then applies a weight.");
    spec.option("epsilon", &RmsNormLayer::epsilon, "Added to the mean square.").above(0);
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    shape = setup.input();
    if (shape.last() == 1) {
      throw InputError(
          "its input is " + shape.text() + ", and of one value it leaves only the sign",
          "put it after a layer with more units or channels");
    }
    setup.parameters = {{.name = "weight", .shape = {shape.last()}, .value = 1}};
    setup.flops = 4.0 * static_cast<double>(shape.size());
    setup.saved_per_row = shape.size() / shape.last();
    setup.backward_reads_output = false;
    return shape;
  }

  void forward(const Pass& pass) const override {
    const Index width = shape.last();
    const float* weight = pass.parameters[0].data();
    for (Index row = 0; row < pass.saved.size(); ++row) {
      const float* x = &pass.input()[row * width];
      const double squares = sum_over(width, [x](Index i) { return x[i] * x[i]; });
      const float scale = pass.saved[row] =
          1 / std::sqrt(static_cast<float>(squares / static_cast<double>(width)) + epsilon);
      for_each_index(
          width, [=, y = &pass.output[row * width]](Index i) { y[i] = x[i] * scale * weight[i]; });
    }
  }

  void backward(const Pass& pass) const override {
    const Index width = shape.last();
    const float* weight = pass.parameters[0].data();
    float* weight_gradient = pass.parameter_gradients[0].data();
    for (Index row = 0; row < pass.saved.size(); ++row) {
      const float* x = &pass.input()[row * width];
      const float* dy = &pass.output_gradient[row * width];
      const float scale = pass.saved[row];
      const double along = sum_over(width, [=](Index i) { return dy[i] * weight[i] * x[i]; });
      const auto slope = static_cast<float>(along * scale * scale / static_cast<double>(width));
      for_each_index(width, [=, dx = &pass.input_gradient()[row * width]](Index i) {
        weight_gradient[i] += dy[i] * x[i] * scale;
        dx[i] = (dy[i] * weight[i] - x[i] * slope) * scale;
      });
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string x = shape.is_image() ? node.channels_last(node.input()) : node.input();
    const std::string mean =
        node.add("ReduceMean", {node.add("Mul", {x, x})}, {{"axes", std::vector<Index>{-1}}});
    const std::string root = node.add("Sqrt", {node.add("Add", {mean, node.scalar(epsilon)})});
    const std::string y = node.add("Mul", {node.add("Div", {x, root}), node.parameter(0)});
    if (shape.is_image()) {
      node.channels_first(y);
    }
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_rms_norm, registry) { registry.add<netkiln::RmsNormLayer>("rms_norm"); }
