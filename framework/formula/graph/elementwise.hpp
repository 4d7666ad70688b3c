#pragma once

#include <array>
#include <netkiln/expression.hpp>
#include <netkiln/onnx.hpp>

namespace netkiln::formula {

/// Rows × columns values of a result and of up to three operands. Each row is contiguous.
struct Sweep {
  Index rows = 1;
  Index columns = 1;
  float* result = nullptr;
  std::array<const float*, 3> operands = {};
  /// From one row to the next: the result's, and then the operands'.
  std::array<Index, 4> row_strides = {};
};

using Kernel = void (*)(const Sweep&);

/// What the gradient of one operand is made from.
struct Slope {
  std::vector<Expression> x;
  Expression result;
  Expression gradient;
  int operand;
};

/// An element-wise primitive, with all its rules.
struct Elementwise {
  std::string_view name;
  int operands;
  /// By a bit for each operand that has one value for a whole row. Costly functions have only the
  /// first.
  std::vector<Kernel> kernels;
  /// Null where no gradient passes.
  Expression (*gradient)(const Slope&);
  /// The ONNX operator, or else the function that writes several.
  std::string onnx_type = {};
  std::string (*onnx)(OnnxNode&, const std::vector<std::string>&) = nullptr;

  float of(std::span<const float> values) const;
  /// Its result is 0 or 1.
  bool compares() const { return name == "lt" || name == "le" || name == "eq"; }
};

std::span<const Elementwise> all_elementwise();
inline const Elementwise& elementwise_at(Index number) { return all_elementwise()[number]; }
/// Throws InputError unless there is one of this name with so many operands.
Index elementwise_number(std::string_view name, Index operands);

inline Expression where(const Expression& condition, const Expression& then,
                        const Expression& otherwise) {
  return condition.apply("where", {then, otherwise});
}

}  // namespace netkiln::formula
