#include <algorithm>
#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>

namespace netkiln {
namespace {

struct ConcatLayer : Layer {
  Shape shape;
  /// Each input's extent along the last axis.
  std::vector<Index> widths;

  static void describe(Spec<ConcatLayer>& spec) {
    spec.summary("Joins its inputs along the last axis, which holds an image's channels.");
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    if (setup.inputs.size() < 2) {
      return common_shape(setup);
    }
    const Shape& first = setup.inputs.front();
    shape = first;
    shape.dims.back() = 0;
    widths.clear();
    for (const Shape& input : setup.inputs) {
      if (!std::equal(input.dims.begin(), input.dims.end() - 1, first.dims.begin(),
                      first.dims.end() - 1)) {
        throw InputError::in_option("inputs",
                                    "its inputs may differ only in their last axis, but are " +
                                        first.text() + " and " + input.text(),
                                    "pool or pad them to one height and width, or flatten them");
      }
      widths.push_back(input.last());
      if (__builtin_add_overflow(shape.last(), input.last(), &shape.dims.back())) {
        throw InputError("its inputs are too wide to join", "make the layers above narrower");
      }
    }
    setup.backward_reads_input = false;
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return shape;
  }

  void forward(const Pass& pass) const override {
    const Tensor joined = with_width(pass.output, shape.last());
    Index column = 0;
    for (std::size_t number = 0; number < widths.size(); column += widths[number++]) {
      const ConstTensor part = with_width(pass.inputs[number], widths[number]);
      for (Index row = 0; row < joined.rows; ++row) {
        std::copy_n(&part(row, 0), part.width, &joined(row, column));
      }
    }
  }

  void backward(const Pass& pass) const override {
    const ConstTensor joined = with_width(pass.output_gradient, shape.last());
    Index column = 0;
    for (std::size_t number = 0; number < widths.size(); column += widths[number++]) {
      const Tensor part = with_width(pass.input_gradients[number], widths[number]);
      for (Index row = 0; row < joined.rows && !part.empty(); ++row) {
        std::copy_n(&joined(row, column), part.width, &part(row, 0));
      }
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Concat", node.inputs(), {{"axis", OnnxNode::last_axis(shape)}});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_concat, registry) { registry.add<netkiln::ConcatLayer>("concat"); }
