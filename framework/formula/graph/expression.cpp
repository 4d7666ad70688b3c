#include <fmt/format.h>

#include <algorithm>

#include "formula/graph/elementwise.hpp"
#include "formula/graph/graph.hpp"

namespace netkiln {

using formula::Code;
using formula::with_extent;

namespace {

Expression with_rank(const Expression& tensor, std::size_t rank) {
  Extents shape = tensor.shape();
  shape.insert(shape.begin(), rank - shape.size(), Extent(1));
  return tensor.reshape(shape);
}

Expression along_axis(Code code, const std::vector<Expression>& operands, const Extents& shape,
                      int axis, const Extent& start = 0, Index step = 1) {
  formula::Op op{.code = code, .shape = shape, .axis = axis, .start = start, .step = step};
  for (const Expression& operand : operands) {
    op.operands.push_back(operand.id());
  }
  return operands[0].graph().add(std::move(op));
}

void require_values_along(const Expression& tensor, int axis, const Extent& count) {
  const Extent& size = tensor.size(axis);
  if (size.is_fixed() && count.is_fixed() && count.fixed() > size.fixed()) {
    throw InputError(fmt::format("it asks for {} of the {} values along axis {} of {}",
                                 count.text(), size.text(), axis, text_of(tensor.shape())),
                     "ask for fewer");
  }
}

}  // namespace

const Extents& Expression::shape() const { return (*graph_)[id_].shape; }

int Expression::axis_at(int axis) const {
  if (axis < -rank() || axis >= rank()) {
    throw InputError(fmt::format("a tensor of {} has no axis {}", text_of(shape()), axis),
                     "axis 0 is the batch, and -1 is the last");
  }
  return axis < 0 ? axis + rank() : axis;
}

Expression Expression::constant(double value) const { return graph_->constant(value); }

Expression Expression::apply(std::string_view function, std::vector<Expression> others) const {
  others.insert(others.begin(), *this);
  formula::Op op{.code = Code::elementwise,
                 .number = formula::elementwise_number(function, std::ssize(others))};
  Extents whole;
  for (const Expression& operand : others) {
    whole = formula::broadcast_shape(whole, operand.shape());
  }
  // What is only repeated is computed once, and repeated afterwards.
  for (Expression operand : others) {
    if (const formula::Op& own = formula::op_of(operand); own.code == Code::expand) {
      operand = graph_->at(own.operands[0]);
    }
    operand = with_rank(operand, whole.size());
    op.operands.push_back(operand.id());
    op.shape = formula::broadcast_shape(op.shape, operand.shape());
  }
  return graph_->add(std::move(op)).expand(whole);
}

Expression Expression::reshape(Extents shape) const {
  const Extent values = product_of(this->shape());
  const std::string asked = text_of(shape);
  if (std::ranges::count(shape, Extent(-1)) == 1) {
    *std::ranges::find(shape, Extent(-1)) = values.over(product_of(shape) * -1).value_or(-1);
  }
  if (product_of(shape) != values || std::ranges::count(shape, Extent(-1)) > 0) {
    throw InputError(fmt::format("{} cannot take the shape {}", text_of(this->shape()), asked),
                     "both must hold as many values; write x.size(0) for the batch, and -1 for the "
                     "one size that follows from the others");
  }
  return graph_->add({Code::reshape, {id_}, std::move(shape)});
}

Expression Expression::permute(const std::vector<int>& axes) const {
  formula::Op op{Code::permute, {id_}};
  for (const int axis : axes) {
    op.axes.push_back(axis_at(axis));
    op.shape.push_back(size(axis));
  }
  if (!std::ranges::is_permutation(op.axes, formula::all_axes(rank()))) {
    throw InputError(fmt::format("these are not the {} axes of {}", rank(), text_of(shape())),
                     "name each axis once, the batch too");
  }
  return graph_->add(std::move(op));
}

Expression Expression::transpose(int first, int second) const {
  std::vector<int> axes = formula::all_axes(rank());
  std::swap(axes[axis_at(first)], axes[axis_at(second)]);
  return permute(axes);
}

Expression Expression::expand(const Extents& shape) const {
  if (formula::broadcast_shape(this->shape(), shape) != shape) {
    throw InputError(
        fmt::format("{} cannot be expanded to {}", text_of(this->shape()), text_of(shape)),
        "only an axis of size 1 can grow");
  }
  return graph_->add({Code::expand, {with_rank(*this, shape.size()).id()}, shape});
}

Expression Expression::slice(int axis, const Extent& start, const Extent& count, Index step) const {
  axis = axis_at(axis);
  if (count != 0) {
    require_values_along(*this, axis, start + 1);
    require_values_along(*this, axis, start + (count - 1) * step + 1);
  }
  return along_axis(Code::slice, {*this}, with_extent(shape(), axis, count), axis, start, step);
}

Expression Expression::spread(int axis, const Extent& start, const Extent& count,
                              Index step) const {
  axis = axis_at(axis);
  return along_axis(Code::spread, {*this}, with_extent(shape(), axis, count), axis, start, step);
}

Expression Expression::concat(const std::vector<Expression>& parts, int axis) {
  if (parts.empty()) {
    throw InputError("there is nothing to join", "list at least one tensor");
  }
  axis = parts[0].axis_at(axis);
  Extents shape = with_extent(parts[0].shape(), axis, 0);
  for (const Expression& part : parts) {
    if (part.rank() != parts[0].rank() || with_extent(part.shape(), axis, shape[axis]) != shape) {
      throw InputError(fmt::format("{} and {} cannot be joined along axis {}",
                                   text_of(parts[0].shape()), text_of(part.shape()), axis),
                       "all other sizes must be equal");
    }
    shape[axis] = shape[axis] + part.size(axis);
  }
  return along_axis(Code::concat, parts, shape, axis);
}

Expression Expression::sum(int axis) const {
  axis = axis_at(axis);
  return along_axis(Code::sum, {*this}, with_extent(shape(), axis, 1), axis);
}

Expression Expression::max(int axis) const {
  axis = axis_at(axis);
  require_values_along(*this, axis, 1);
  return along_axis(Code::max, {*this}, with_extent(shape(), axis, 1), axis);
}

Expression Expression::cumsum(int axis) const {
  return along_axis(Code::cumsum, {*this}, shape(), axis_at(axis));
}

Expression Expression::top_indices(int axis, const Extent& count) const {
  axis = axis_at(axis);
  require_values_along(*this, axis, count);
  return along_axis(Code::top, {*this}, with_extent(shape(), axis, count), axis);
}

Expression Expression::gather(int axis, const Expression& index) const {
  axis = axis_at(axis);
  if (index.rank() != rank()) {
    throw InputError(fmt::format("an index of {} cannot gather from {}", text_of(index.shape()),
                                 text_of(shape())),
                     "give both as many axes, as index[..., None] does");
  }
  Expression source = *this;
  for (int other = 0; other < rank(); ++other) {
    source = other == axis ? source : source.slice(other, 0, index.size(other));
  }
  return along_axis(Code::gather, {source, index}, index.shape(), axis);
}

Expression Expression::scatter(int axis, const Expression& index, const Extent& count) const {
  axis = index.axis_at(axis);
  return along_axis(Code::scatter, {expand(index.shape()), index},
                    with_extent(index.shape(), axis, count), axis);
}

Expression Expression::take(const Expression& index) const {
  const Extent entries = size(0);
  const Extent count = product_of(index.shape());
  const Extent width = product_of(std::span(shape()).subspan(1));
  Extents whole = index.shape();
  whole.insert(whole.end(), shape().begin() + 1, shape().end());
  const Expression rows =
      along_axis(Code::take, {reshape({entries, width}), index.reshape({count, 1})}, {count, width},
                 0)
          .reshape(whole);
  return formula::op_of(*this).code == Code::parameter
             ? graph_->fuse(rows, {formula::Fusion::Kind::lookup, {index.id()}, id_})
             : rows;
}

Expression Expression::put(const Expression& index, const Extent& count) const {
  const Extent rows = product_of(index.shape());
  const Expression values = reshape({rows, -1});
  return along_axis(Code::put, {values, index.reshape({rows, 1})}, {count, values.size(1)}, 0);
}

Expression Expression::matmul(const Expression& right) const {
  const bool left_is_line = rank() == 1;
  const bool right_is_line = right.rank() == 1;
  if (rank() == 0 || right.rank() == 0 || size(-1) != right.size(right_is_line ? 0 : -2)) {
    throw InputError(
        fmt::format("{} cannot be multiplied by {}", text_of(shape()), text_of(right.shape())),
        "the left side's last size must be the right side's last but one; .T transposes");
  }
  return einsum(
      fmt::format("{}k,{}->...{}{}", left_is_line ? "" : "...i", right_is_line ? "k" : "...kj",
                  left_is_line ? "" : "i", right_is_line ? "" : "j"),
      {*this, right});
}

}  // namespace netkiln
