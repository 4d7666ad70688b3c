#include "formula/graph/axis_trace.hpp"

#include <algorithm>

namespace netkiln::formula {
namespace {

using State = AxisTrace::State;

AxisTrace mixed_trace() { return {State::mixed}; }

/// As the outermost part of an axis.
AxisTrace outermost(const Extents& shape, int axis, const Extent& count) {
  const std::optional<Extent> stride =
      axis < std::ssize(shape) ? shape[axis].over(count) : std::nullopt;
  return stride ? AxisTrace{State::apart, axis, *stride} : mixed_trace();
}

AxisTrace through_reshape(const AxisTrace& trace, const Extents& from, const Extents& to,
                          const Extent& count) {
  const Extent flat = trace.stride * product_of(std::span(from).subspan(trace.axis + 1));
  for (int axis = 0; axis < std::ssize(to); ++axis) {
    const std::optional<Extent> stride = flat.over(product_of(std::span(to).subspan(axis + 1)));
    if (stride && to[axis].over(*stride * count)) {
      return {State::apart, axis, *stride};
    }
  }
  return mixed_trace();
}

/// Of an operation whose operands are all the same for every row or step.
AxisTrace begun_trace(const Op& op, const Extent& count, bool is_rows) {
  if (op.is_random() && op.step == 1) {
    return is_rows ? outermost(op.shape, 0, count) : mixed_trace();
  }
  const auto first = std::ranges::find_if(
      op.shape, [&count](const Extent& extent) { return extent.depends_on(count); });
  if (first == op.shape.end()) {
    return op.start.depends_on(count) ? mixed_trace() : AxisTrace();
  }
  return op.code == Code::expand
             ? outermost(op.shape, static_cast<int>(first - op.shape.begin()), count)
             : mixed_trace();
}

/// Whether the operation moves or adds values along this axis of this operand.
bool works_along(const Op& op, std::size_t operand, int axis) {
  switch (op.code) {
    case Code::elementwise:
    case Code::expand:
    case Code::fused:
      return false;
    case Code::gather:
    case Code::take:
      return axis == op.axis && operand == 0;
    case Code::matmul:
      return axis == (operand == 0 ? 2 : 1);
    default:
      return axis == op.axis;
  }
}

/// Whether an operand that is the same for all can meet each of those along `axis` alike.
bool is_shared_by_all(const Op& op, const Op& operand, int axis) {
  if (op.code == Code::matmul) {
    return axis != 0;
  }
  if (op.code == Code::take || (op.code == Code::gather && axis == op.axis)) {
    return true;
  }
  return operand.shape[axis] == 1;
}

AxisTrace trace_operation(const Graph& graph, const Op& op, const std::map<int, AxisTrace>& traces,
                          const Extent& count, bool is_rows) {
  AxisTrace found;
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    const AxisTrace& trace = traces.at(graph.current(op.operands[i]));
    const bool moves = op.code == Code::reshape || op.code == Code::permute;
    if (trace.is_mixed() || (trace.is_apart() && ((found.is_apart() && found != trace) ||
                                                  (!moves && works_along(op, i, trace.axis))))) {
      return mixed_trace();
    }
    found = trace.is_apart() ? trace : found;
  }
  if (!found.is_apart()) {
    return begun_trace(op, count, is_rows);
  }
  if (op.code == Code::reshape) {
    return through_reshape(found, graph[op.operands[0]].shape, op.shape, count);
  }
  if (op.code == Code::permute) {
    found.axis = static_cast<int>(std::ranges::find(op.axes, found.axis) - op.axes.begin());
  }
  for (const int operand : op.operands) {
    if (!traces.at(graph.current(operand)).is_apart() &&
        !is_shared_by_all(op, graph[operand], found.axis)) {
      return mixed_trace();
    }
  }
  return op.start.depends_on(count) ? mixed_trace() : found;
}

/// Whether the number of rows or steps is nowhere else in the shape.
bool stands_once(const AxisTrace& trace, const Extents& shape, const Extent& count) {
  const std::optional<Extent> rest = product_of(shape).over(count);
  return rest && !rest->depends_on(count) && shape[trace.axis].over(count);
}

}  // namespace

std::map<int, AxisTrace> trace_axis(const Graph& graph, const std::vector<int>& order, int axis,
                                    const Extent& count,
                                    const std::function<bool(int)>& is_source) {
  std::map<int, AxisTrace> traces;
  for (const int id : order) {
    const Op& op = graph[id];
    const bool starts =
        is_source ? is_source(id) : op.code == Code::input || op.code == Code::state;
    const AxisTrace trace = starts ? outermost(op.shape, axis, count)
                                   : trace_operation(graph, op, traces, count, axis == 0);
    traces[id] = !trace.is_apart() || stands_once(trace, op.shape, count) ? trace : mixed_trace();
  }
  return traces;
}

}  // namespace netkiln::formula
