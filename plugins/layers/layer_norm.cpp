#include <netkiln/layout.hpp>
#include <netkiln/normalization.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct LayerNormLayer : Layer {
  float epsilon = 1e-5F;
  Shape shape;

  static void describe(Spec<LayerNormLayer>& spec) {
    spec.summary("Standardizes along the last axis, then applies a learned weight and bias.");
    spec.option("epsilon", &LayerNormLayer::epsilon, "Added to the variance.").above(0);
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    shape = setup.input();
    const Index width = shape.last();
    if (width == 1) {
      throw InputError("its input is " + shape.text() + ", and standardizing one value leaves 0",
                       "put it after a layer with more units or channels, or flatten its input");
    }
    setup.parameters = {{.name = "weight", .shape = {width}, .value = 1},
                        {.name = "bias", .shape = {width}}};
    setup.flops = 7.0 * static_cast<double>(shape.size());
    setup.saved_per_row = shape.size() / width * 2;
    setup.scratch = Shape{2, width}.size();
    setup.backward_reads_output = false;
    return shape;
  }

  Normalization normalization(const Pass& pass) const {
    return {pass.parameters[0], pass.parameters[1], epsilon};
  }

  Moments moments(const Pass& pass) const {
    const Tensor halves{pass.saved.data, 2, pass.input().size() / shape.last()};
    return {halves.row(0), halves.row(1)};
  }

  void forward(const Pass& pass) const override {
    normalize_rows(normalization(pass), moments(pass), with_width(pass.input(), shape.last()),
                   with_width(pass.output, shape.last()));
  }

  void backward(const Pass& pass) const override {
    const Index width = shape.last();
    const Tensor parts{pass.scratch.data(), 2, width};
    normalize_rows_backward(normalization(pass), moments(pass), with_width(pass.input(), width),
                            with_width(pass.output_gradient, width),
                            with_width(pass.input_gradient(), width), parts.row(0), parts.row(1));
    for (const Index number : {0, 1}) {
      for_each_index(width, [total = pass.parameter_gradients[number],
                             part = parts.row(number)](Index i) { total[i] += part[i]; });
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    const bool is_image = shape.is_image();
    const std::string input = is_image ? node.channels_last(node.input()) : node.input();
    const std::string output =
        node.add("LayerNormalization", {input, node.parameter(0), node.parameter(1)},
                 {{"epsilon", epsilon}});
    if (is_image) {
      node.channels_first(output);
    }
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_layer_norm, registry) {
  registry.add<netkiln::LayerNormLayer>("layer_norm");
}
