#pragma once

#include <netkiln/extent.hpp>
#include <string_view>
#include <vector>

namespace netkiln {

namespace formula {
class Graph;
}

/// A tensor in a formula, with the batch as its first axis. It holds no values: its methods record
/// the primitive operations, from which gradients, export and the rest are derived. An axis may be
/// negative, to count from the end. Shapes that do not fit throw InputError.
class Expression {
 public:
  Expression() = default;
  Expression(formula::Graph& graph, int id) : graph_(&graph), id_(id) {}

  const Extents& shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  const Extent& size(int axis) const { return shape()[axis_at(axis)]; }
  /// The same axis, counted from the start.
  int axis_at(int axis) const;

  /// One number, in the same formula.
  Expression constant(double value) const;
  /// An element-wise primitive of this tensor and `others`, which broadcast as in NumPy: `exp`,
  /// `expm1`, `log`, `log1p`, `sqrt`, `tanh`, `sigmoid`, `erf`, `sin`, `cos`, `atan`, `abs`,
  /// `floor`, `round`, `detach`, `add`, `sub`, `mul`, `div`, `pow`, `maximum`, `lt`, `le`, `eq` or
  /// `where`.
  Expression apply(std::string_view function, std::vector<Expression> others = {}) const;

  /// In row-major order. One extent may be -1.
  Expression reshape(Extents shape) const;
  Expression permute(const std::vector<int>& axes) const;
  Expression transpose(int first, int second) const;
  Expression expand(const Extents& shape) const;
  Expression slice(int axis, const Extent& start, const Extent& count, Index step = 1) const;
  /// Zeros of `count` along the axis, of which this tensor is the slice.
  Expression spread(int axis, const Extent& start, const Extent& count, Index step = 1) const;
  static Expression concat(const std::vector<Expression>& parts, int axis);

  /// These keep the axis, with a size of 1.
  Expression sum(int axis) const;
  Expression max(int axis) const;
  Expression cumsum(int axis) const;
  /// Where the `count` largest values are, the largest first.
  Expression top_indices(int axis, const Extent& count) const;
  Expression gather(int axis, const Expression& index) const;
  /// Zeros of `count` along the axis, to which each value is added at its index.
  Expression scatter(int axis, const Expression& index, const Extent& count) const;
  /// `this[index]`, and the reverse, which adds each value to a table of `count` zeros.
  Expression take(const Expression& index) const;
  Expression put(const Expression& index, const Extent& count) const;

  /// As PyTorch's `@` and `einsum`.
  Expression matmul(const Expression& right) const;
  static Expression einsum(std::string_view equation, const std::vector<Expression>& operands);

  Expression operator-() const { return *this * -1; }
#define NETKILN_OPERATOR(symbol, function)                                      \
  friend Expression operator symbol(const Expression& a, const Expression& b) { \
    return a.apply(function, {b});                                              \
  }                                                                             \
  friend Expression operator symbol(const Expression& a, double b) {            \
    return a.apply(function, {a.constant(b)});                                  \
  }                                                                             \
  friend Expression operator symbol(double a, const Expression& b) {            \
    return b.constant(a).apply(function, {b});                                  \
  }
  NETKILN_OPERATOR(+, "add")
  NETKILN_OPERATOR(-, "sub")
  NETKILN_OPERATOR(*, "mul")
  NETKILN_OPERATOR(/, "div")
#undef NETKILN_OPERATOR

  formula::Graph& graph() const { return *graph_; }
  int id() const { return id_; }

 private:
  formula::Graph* graph_ = nullptr;
  int id_ = -1;
};

}  // namespace netkiln
