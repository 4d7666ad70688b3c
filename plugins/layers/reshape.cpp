#include <algorithm>
#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>

namespace netkiln {
namespace {

struct ReshapeLayer : Layer {
  Shape shape;
  std::string layout = "image";
  Shape input_shape;

  static void describe(Spec<ReshapeLayer>& spec) {
    spec.summary("Gives its input another shape. Images are read and filled channel first.");
    spec.option("shape", &ReshapeLayer::shape, "The shape of one row, such as [7, 7, 32].")
        .required()
        .at_least(1);
    spec.option("layout", &ReshapeLayer::layout,
                "What three axes are: height × width × channels, or `plain` ones that keep the "
                "values' order.")
        .one_of({"image", "plain"});
  }

  Shape setup(LayerSetup& setup) override {
    input_shape = setup.input();
    shape.is_plain = shape.rank() == 3 && layout == "plain";
    if (shape.rank() == 0 || shape.size() != input_shape.size()) {
      const std::string size = std::to_string(input_shape.size());
      throw InputError::in_option(
          "shape", "its input is " + input_shape.text() + ", which does not fill " + shape.text(),
          "choose extents whose product is " + size);
    }
    const bool same_channels =
        shape.is_image() && input_shape.is_image() && shape.last() == input_shape.last();
    setup.is_view = same_channels || (is_channels_first(input_shape) && is_channels_first(shape));
    setup.scratch_per_row = shape.size();
    setup.backward_reads_input = false;
    setup.backward_reads_output = false;
    return shape;
  }

  static void move(const Shape& from_shape, ConstTensor from, const Shape& to_shape, Tensor to,
                   std::span<float> scratch) {
    const Tensor flat{scratch.data(), from.rows, from.width};
    to_channels_first(from_shape, from, flat);
    to_channels_last(to_shape, flat, to);
  }

  void forward(const Pass& pass) const override {
    move(input_shape, pass.input(), shape, pass.output, pass.scratch);
  }

  void backward(const Pass& pass) const override {
    move(shape, pass.output_gradient, input_shape, pass.input_gradient(), pass.scratch);
  }

  bool export_onnx(OnnxNode& node) const override {
    std::vector<Index> extents = shape.dims;
    if (shape.is_image()) {
      std::rotate(extents.begin(), extents.end() - 1, extents.end());
    }
    extents.insert(extents.begin(), -1);
    node.add("Reshape", {node.input(), node.integers(extents)});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_reshape, registry) { registry.add<netkiln::ReshapeLayer>("reshape"); }
