#pragma once

#include <netkiln/shape.hpp>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace netkiln {

struct OnnxAttribute {
  std::string name;
  std::variant<Index, float, std::string, std::vector<Index>> value;
};

/// One layer's part of an ONNX graph (opset 17). Tensors go by name and start with the batch axis.
/// Images are channel first there, as ONNX wants them: batch × channels × height × width.
///
/// The layer's output is the result of its last operator, or its input if it adds none:
///
///     node.add("Gemm", {node.input(), node.parameter(0)}, {{"transB", Index{1}}});
class OnnxNode {
 public:
  virtual ~OnnxNode() = default;

  virtual const std::vector<std::string>& inputs() const = 0;
  const std::string& input(int number = 0) const { return inputs()[number]; }

  /// For a layer that sees sequences, which are batch × steps × channels with any values as
  /// padding: each one's length as a 64-bit integer. Empty if all have the most steps.
  virtual const std::string& lengths() const = 0;

  /// Adds an operator with `count` results, of which the last counts as the layer's output.
  virtual std::vector<std::string> add_several(const std::string& type,
                                               const std::vector<std::string>& operands,
                                               const std::vector<OnnxAttribute>& attributes,
                                               int count) = 0;
  /// Adds an operator, and returns its result.
  std::string add(const std::string& type, const std::vector<std::string>& operands,
                  const std::vector<OnnxAttribute>& attributes = {}) {
    return add_several(type, operands, attributes, 1).front();
  }

  /// One of the layer's parameters, in the order and with the shape of its declaration.
  virtual std::string parameter(int number) = 0;
  virtual std::string constant(const Shape& shape, std::span<const float> values) = 0;
  std::string scalar(float value) { return constant({}, {&value, 1}); }
  /// A list of 64-bit integers, such as the shape that Reshape takes.
  virtual std::string integers(const std::vector<Index>& values) = 0;

  std::string reshaped(const std::string& tensor, const std::vector<Index>& extents) {
    return add("Reshape", {tensor, integers(extents)});
  }
  std::string transposed(const std::string& tensor, const std::vector<Index>& axes) {
    return add("Transpose", {tensor}, {{"perm", axes}});
  }
  /// Where there are `lengths`: batch × steps × 1, and true where a step is no padding.
  std::string real_steps(Index steps);
  /// The sequences with `value` as their padding.
  std::string padded_with(const std::string& sequences, Index steps, float value);

  /// The ONNX axis that holds the last axis of `shape`.
  static Index last_axis(const Shape& shape) { return shape.is_image() ? 1 : shape.rank(); }

  /// These turn an image from the graph's order into netkiln's, and back.
  std::string channels_last(const std::string& image) { return transposed(image, {0, 2, 3, 1}); }
  std::string channels_first(const std::string& image) { return transposed(image, {0, 3, 1, 2}); }
};

}  // namespace netkiln
