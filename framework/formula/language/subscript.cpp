#include <fmt/format.h>

#include <algorithm>

#include "formula/graph/elementwise.hpp"
#include "formula/language/object.hpp"

namespace netkiln::formula {
namespace {

struct Range {
  Extent start;
  Extent count;
  Index step;
};

/// A position from the end is made one from the start. What fits the longest sequence is taken to
/// fit, and is checked when a shorter one comes.
Extent from_start(const Extent& position, const Extent& size, const std::vector<Index>& most) {
  std::vector<Index> typical = most;
  typical[0] = Index{1} << 20U;
  return position.at(typical) < 0 ? position + size : position;
}

Range range_of(const Object& slice, const Extent& size, const std::vector<Index>& most) {
  const auto bound = [&](std::size_t number, const Extent& otherwise) -> Extent {
    if (slice.items[number].is_none()) {
      return otherwise;
    }
    Extent position = from_start(slice.items[number].extent(), size, most);
    if (!position.is_fixed() || size.depends_on(Extent::rows())) {
      return position;
    }
    return position.fixed() >= size.at(most) ? size : Extent(std::max<Index>(position.fixed(), 0));
  };
  const Index step =
      slice.items.size() < 3 || slice.items[2].is_none() ? 1 : slice.items[2].integer();
  if (step < 1) {
    throw InputError("a slice's step must be above 0", "flip(x, dims) reverses an axis");
  }
  const Extent start = bound(0, 0);
  const Extent span = bound(1, size) - start;
  if (const std::optional<Extent> count = span.over(step); count && !span.is_fixed()) {
    return {start, *count, step};
  }
  return {start, span.fixed() <= 0 ? 0 : (span.fixed() - 1) / step + 1, step};
}

Extent position_of(const Object& index, const Extent& size, const std::vector<Index>& most) {
  Extent position = from_start(index.extent(), size, most);
  if (position.is_fixed() && !size.depends_on(Extent::rows()) &&
      (position.fixed() < 0 || position.fixed() >= size.at(most))) {
    throw InputError(
        fmt::format("there is no position {} among {}", index.extent().text(), size.at(most)),
        "they count from 0, and from -1 at the end");
  }
  return position;
}

Object items_at(const Object& tuple, const Object& index) {
  const Extent size = std::ssize(tuple.items);
  if (index.kind != Object::Kind::slice) {
    return tuple.items[position_of(index.integer(), size, {1}).fixed()];
  }
  for (const Object& bound : index.items) {
    if (!bound.is_none()) {
      bound.integer();
    }
  }
  const Range range = range_of(index, size, {1});
  std::vector<Object> items;
  for (Index i = 0; i < range.count.fixed(); ++i) {
    items.push_back(tuple.items[range.start.fixed() + i * range.step]);
  }
  return items;
}

Expression index_tensor(Graph& graph, const Object& index) {
  const Expression tensor = index.tensor(graph);
  if (const Op& op = graph[graph.base_of(tensor.id())];
      op.code == Code::elementwise && elementwise_at(op.number).compares()) {
    throw InputError("a mask as an index would give a shape that depends on the values",
                     "use where(mask, x, 0), or mask.long() for the positions 0 and 1");
  }
  return tensor;
}

/// Tensors as the indices of neighbouring axes, from `first` on.
Expression taken(Expression x, int first, const std::vector<Expression>& indices) {
  const auto rest = [&x](int from) { return Extents(x.shape().begin() + from, x.shape().end()); };
  // `x[arange(N), index]` takes from each row by itself.
  if (first == 0 && indices.size() == 2 && op_of(indices[0]).code == Code::iota &&
      indices[0].size(0) == x.size(0) && indices[1].shape() == indices[0].shape()) {
    Extents shape(x.rank(), 1);
    shape[0] = x.size(0);
    const Expression index = indices[1].reshape(shape).expand(with_extent(x.shape(), 1, 1));
    return x.gather(1, index).reshape(with_extent(rest(1), 0, x.size(0)));
  }
  Expression index = indices[0];
  for (const Expression& next : std::span(indices).subspan(1)) {
    const Expression size = x.graph().size(x.size(first + 1));
    index = index * size + where(next.apply("lt", {next.constant(0)}), next + size, next);
    Extents shape = with_extent(x.shape(), first, x.size(first) * x.size(first + 1));
    shape.erase(shape.begin() + first + 1);
    x = x.reshape(shape);
  }
  std::vector<int> to_front = all_axes(x.rank());
  std::rotate(to_front.begin(), to_front.begin() + first, to_front.begin() + first + 1);
  const Expression rows = x.permute(to_front).take(index);
  std::vector<int> back = all_axes(rows.rank());
  std::rotate(back.begin(), back.begin() + index.rank(), back.begin() + index.rank() + first);
  return rows.permute(back);
}

Expression part_of(Expression x, const std::vector<Object>& indices) {
  Graph& graph = x.graph();
  const auto is_ellipsis = [](const Object& index) { return index.kind == Object::Kind::ellipsis; };
  const Index ellipses = std::ranges::count_if(indices, is_ellipsis);
  const Index named =
      std::ssize(indices) - ellipses - std::ranges::count_if(indices, &Object::is_none);
  if (named > x.rank() || ellipses > 1) {
    throw InputError(
        fmt::format("these indices are too many for a tensor of {}", text_of(x.shape())),
        "give each axis one at most, and write '...' once at most");
  }
  const int unnamed = x.rank() - static_cast<int>(named);
  int axis = 0;
  int first_listed = 0;
  std::vector<Expression> lists;
  for (const Object& index : indices) {
    Extents shape = x.shape();
    if (is_ellipsis(index)) {
      axis += unnamed;
    } else if (index.is_none()) {
      shape.insert(shape.begin() + axis++, 1);
      x = x.reshape(shape);
    } else if (index.kind == Object::Kind::slice) {
      const Range range = range_of(index, shape[axis], graph.most);
      x = x.slice(axis++, range.start, range.count, range.step);
    } else if (index.is_tensor() || index.is_tuple()) {
      first_listed = lists.empty() ? axis : first_listed;
      if (axis++ != first_listed + std::ssize(lists)) {
        throw InputError("tensors as indices must stand side by side",
                         "permute first, or use gather");
      }
      lists.push_back(index_tensor(graph, index));
    } else {
      const Extent position = position_of(index, shape[axis], graph.most);
      shape.erase(shape.begin() + axis);
      x = x.slice(axis, position, 1).reshape(shape);
    }
  }
  return lists.empty() ? x : taken(x, first_listed, lists);
}

}  // namespace

Object subscript(Graph& graph, const Object& object, const Object& index) {
  return object.is_tuple() ? items_at(object, index)
                           : part_of(object.tensor(graph), index.listed());
}

}  // namespace netkiln::formula
