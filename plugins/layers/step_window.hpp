#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/layer.hpp>
#include <netkiln/window.hpp>

namespace netkiln {

/// A kernel that slides along a padded sequence. One that is too short for it still gives a step.
struct StepWindow {
  Index kernel = 1;
  Index stride = 1;
  Index dilation = 1;
  Index before = 0;
  Index after = 0;

  Index span() const { return (kernel - 1) * dilation + 1; }
  Index output_length(Index length) const {
    return std::max<Index>(before + length + after - span(), 0) / stride + 1;
  }
  /// The input's step that a tap meets. It may lie in the padding.
  Index source(Index output_step, Index tap) const {
    return output_step * stride - before + tap * dilation;
  }
  bool is_causal() const { return stride == 1 && before == span() - 1 && after == 0; }

  /// Throws InputError if the kernel does not fit in the longest sequence.
  Shape output(const Shape& sequence, Index channels) const {
    if (span() - before - after > sequence[0]) {
      throw InputError::in_option(
          "kernel",
          fmt::format("its kernel covers {} steps, but its input is {}", span(), sequence.text()),
          "use a smaller kernel or more padding, or shorten the sequence less in the layers above");
    }
    return {output_length(sequence[0]), channels};
  }

  /// Applies one of ONNX's operators, which want the channels first, with `padding` past each end.
  std::string export_onnx(OnnxNode& node, const std::string& type, Index steps, float padding,
                          std::vector<std::string> operands,
                          std::vector<OnnxAttribute> attributes) const {
    operands.insert(operands.begin(),
                    node.transposed(node.padded_with(node.input(), steps, padding), {0, 2, 1}));
    attributes.push_back({"kernel_shape", std::vector{kernel}});
    attributes.push_back({"strides", std::vector{stride}});
    attributes.push_back({"pads", std::vector{before, after}});
    return node.transposed(node.add(type, operands, attributes), {0, 2, 1});
  }
};

}  // namespace netkiln
