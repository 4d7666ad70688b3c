#include <cmath>

#include "formula/graph/elementwise.hpp"
#include "formula/layers/region.hpp"
#include "formula/program/program.hpp"

// The formula is run on one row, with each value's reach beside it: 0 if it is known before
// training, 1 if it is not but depends on no step, and otherwise 2 + the latest step it depends on.

namespace netkiln::formula {
namespace {

constexpr double reach_of_first_step = 2;
/// Floats. What needs more is not shown to be causal.
constexpr Index most_room_to_trace = 1'000'000'000;

struct Reached {
  /// 1 where it is not known.
  Expression value;
  Expression reach;

  Expression is_known() const { return reach.apply("eq", {reach.constant(0)}); }
  Expression is(double number) const {
    return is_known() * value.apply("eq", {value.constant(number)});
  }
  /// Or so large that it swallows a score in rounding, as the -1e9 of many masks does.
  Expression is_infinite() const {
    return is_known() * value.constant(1e9).apply("le", {value.apply("abs", {})});
  }
};

Expression later(const Expression& a, const Expression& b) { return a.apply("maximum", {b}); }

Expression steps_reach(Graph& graph, const Extents& shape) {
  Extents along(shape.size(), 1);
  along[1] = shape[1];
  return (graph.iota(shape[1]) + reach_of_first_step).reshape(along).expand(shape);
}

Expression function_reach(const Op& op, const std::vector<Reached>& x) {
  const std::string_view name = elementwise_at(op.number).name;
  Expression reach = x[0].reach;
  for (const Reached& operand : std::span(x).subspan(1)) {
    reach = later(reach, operand.reach);
  }
  const Expression none = reach.constant(0);
  if (name == "mul" || name == "div") {
    return where(name == "mul" ? x[0].is(0) + x[1].is(0) : x[0].is(0), none, reach);
  }
  if (name == "add" || name == "sub") {
    return where(x[0].is_infinite() + x[1].is_infinite(), none, reach);
  }
  return name == "where" ? where(x[0].is_known(), where(x[0].value, x[1].reach, x[2].reach), reach)
                         : reach;
}

/// A known zero on one side hides the other side's value. Each of the two bounds uses one side's.
Expression matmul_reach(const Reached& left, const Reached& right) {
  const Expression rows = left.reach.max(2);
  const Expression columns = right.reach.max(1);
  const Expression met_by_left = (1 - left.is(0)) * right.reach.max(2).transpose(1, 2);
  const Expression met_by_right = (1 - right.is(0)) * left.reach.max(1).transpose(1, 2);
  const Expression first = later(rows, met_by_left.max(2));
  const Expression second = later(columns, met_by_right.max(1));
  return -later(-later(rows, columns), later(-first, -second));
}

Expression running_reach(Expression reach, int axis) {
  const Index count = reach.size(axis).fixed();
  for (Index shift = 1; shift < count; shift *= 2) {
    reach = later(reach, reach.slice(axis, 0, count - shift).spread(axis, shift, count));
  }
  return reach;
}

Reached reached_by(Graph& graph, Op op, std::vector<Reached> x) {
  const auto applied = [&](const std::vector<Expression>& operands) {
    std::ranges::transform(operands, op.operands.begin(), &Expression::id);
    return graph.add(op);
  };
  const bool is_indexed = op.code == Code::gather || op.code == Code::take ||
                          op.code == Code::scatter || op.code == Code::put;
  std::vector<Expression> values;
  std::vector<Expression> reaches;
  for (const Reached& operand : x) {
    values.push_back(operand.value);
    reaches.push_back(operand.reach);
  }
  if (is_indexed) {
    values[1] = values[1] * x[1].is_known();
  }
  const Expression value = applied(values);
  switch (op.code) {
    case Code::elementwise:
      return {value, function_reach(op, x)};
    case Code::matmul:
      return {value, matmul_reach(x[0], x[1])};
    case Code::cumsum:
      return {value, running_reach(reaches[0], op.axis)};
    case Code::sum:
    case Code::max:
    case Code::top:
      return {value, reaches[0].max(op.axis)};
    case Code::gather:
    case Code::take:
      return {value, where(x[1].is_known(), applied({reaches[0], values[1]}),
                           later(reaches[0].max(op.axis), reaches[1]))};
    case Code::scatter:
    case Code::put:
      return {value, later(reaches[0], reaches[1]).max(op.axis)};
    default:
      return {value, applied(reaches)};
  }
}

}  // namespace

bool may_look_ahead(const Region& region, const std::vector<bool>& carries) {
  const Sizes sizes{region.graph.most, true};
  Graph graph;
  std::map<int, Reached> reached;
  for (const int id : region.order()) {
    Op op = region.graph[id];
    const bool is_known =
        op.code == Code::constant || op.code == Code::size || op.code == Code::iota;
    const bool has_steps = op.code == Code::input && carries[op.number] && op.shape.size() > 1;
    sizes.fix(op);
    std::vector<Reached> operands;
    for (const int operand : op.operands) {
      operands.push_back(reached[operand]);
    }
    Reached own = !operands.empty() ? reached_by(graph, op, std::move(operands))
                                    : Reached{is_known ? graph.add(op) : graph.constant(1),
                                              has_steps ? steps_reach(graph, op.shape)
                                                        : graph.constant(!is_known)};
    own.reach = own.reach.expand(op.shape);
    reached[id] = {where(own.is_known(), own.value, graph.constant(1)).expand(op.shape), own.reach};
  }
  const Expression reach = reached[region.results[0]].reach;
  if (reach.rank() < 2) {
    return true;
  }
  const Program program({{(reach - steps_reach(graph, reach.shape())).reshape({-1}).max(0), 0}});
  float furthest = 1;
  const std::array slots{&furthest};
  if (program.room() <= most_room_to_trace) {
    program.run({slots.data()});
  }
  return furthest > 0;
}

}  // namespace netkiln::formula
