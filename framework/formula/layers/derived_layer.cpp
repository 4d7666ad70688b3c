#include "formula/layers/derived_layer.hpp"

#include <algorithm>

#include "formula/layers/onnx_writer.hpp"

namespace netkiln::formula {

Index Derived::width_of(const Extents& shape) const {
  return product_of(std::span(shape).subspan(is_uneven(shape) ? 2 : 1)).fixed();
}

Index Derived::steps_out(Index steps_in) const {
  const Extents& output = region_->output_shape;
  return is_uneven(output) ? steps_in + (output[1] - region_->input_shapes[0][1]).fixed() : 0;
}

Shape Derived::declare(LayerSetup& setup, double flops) {
  input_shapes_ = setup.inputs;
  shape_ = {};
  for (const Extent& extent : std::span(region_->output_shape).subspan(1)) {
    shape_.dims.push_back(extent.at(region_->graph.most));
  }
  shape_.is_plain = shape_.rank() == 3 && (is_uneven(region_->output_shape) ||
                                           std::ranges::any_of(setup.inputs, &Shape::is_plain));
  setup.parameters = region_->parameters;
  setup.flops = flops / static_cast<double>(has_uneven_input() ? setup.inputs[0][0] : 1);
  if (setup.causal_remedy.empty()) {
    setup.causal_remedy =
        "let each step depend only on itself and earlier ones: reduce along the channels, use "
        "cumsum, 'state' or attend(…, causal=True), and mask scores with -inf";
  }
  setup.backward_reads_output = false;
  setup.skips_unwanted_gradients = true;
  setup.update_reads_rows = false;
  return shape_;
}

void Derived::export_onnx(OnnxNode& node, const std::vector<std::string>& lengths) const {
  std::vector<std::string> inputs;
  for (const Shape& shape : input_shapes_) {
    const std::string& own = node.inputs()[inputs.size()];
    inputs.push_back(shape.is_image() ? node.channels_last(own) : own);
  }
  const std::string result = write_onnx(*region_, mixes_rows(), node, inputs, lengths);
  if (shape_.is_image()) {
    node.channels_first(result);
  }
}

}  // namespace netkiln::formula
