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

  /// Adds an operator, and returns its result.
  virtual std::string add(const std::string& type, const std::vector<std::string>& operands,
                          const std::vector<OnnxAttribute>& attributes) = 0;
  std::string add(const std::string& type, const std::vector<std::string>& operands) {
    return add(type, operands, {});
  }

  /// One of the layer's parameters, in the order and with the shape of its declaration.
  virtual std::string parameter(int number) = 0;
  virtual std::string constant(const Shape& shape, std::span<const float> values) = 0;
  std::string scalar(float value) { return constant({}, {&value, 1}); }
  /// A list of 64-bit integers, such as the shape that Reshape takes.
  virtual std::string integers(const std::vector<Index>& values) = 0;

  /// The ONNX axis that holds the last axis of `shape`.
  static Index last_axis(const Shape& shape) { return shape.is_image() ? 1 : shape.rank(); }

  /// These turn an image from the graph's order into netkiln's, and back.
  std::string channels_last(const std::string& image) {
    return add("Transpose", {image}, {{"perm", std::vector<Index>{0, 2, 3, 1}}});
  }
  std::string channels_first(const std::string& image) {
    return add("Transpose", {image}, {{"perm", std::vector<Index>{0, 3, 1, 2}}});
  }
};

}  // namespace netkiln
