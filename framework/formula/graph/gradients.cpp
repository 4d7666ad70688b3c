#include <algorithm>
#include <set>

#include "formula/graph/elementwise.hpp"
#include "formula/graph/graph.hpp"

namespace netkiln::formula {
namespace {

/// Undoes broadcasting.
Expression summed_to_shape(Expression gradient, const Extents& shape) {
  // A negation costs less after the sums.
  if (const Op& op = op_of(gradient); op.code == Code::elementwise && op.shape != shape &&
                                      elementwise_at(op.number).name == "mul" &&
                                      gradient.graph()[op.operands[1]].code == Code::constant) {
    Graph& graph = gradient.graph();
    return summed_to_shape(graph.at(op.operands[0]), shape) * graph.at(op.operands[1]);
  }
  for (int axis = 0; axis < gradient.rank(); ++axis) {
    gradient = shape[axis] == gradient.size(axis) ? gradient : gradient.sum(axis);
  }
  return gradient;
}

Expression flipped(const Expression& tensor, int axis) {
  return tensor.slice(axis, tensor.size(axis) - 1, tensor.size(axis), -1);
}

Expression matrix_product(const Expression& left, const Expression& right) {
  return left.graph().add(
      {Code::matmul, {left.id(), right.id()}, {left.size(0), left.size(1), right.size(2)}});
}

/// The gradient of a transposed side is computed transposed, and so lies as its values do.
Expression matmul_slope(const Slope& s) {
  const Expression left = s.operand == 0 ? s.gradient : s.x[0].transpose(1, 2);
  const Expression right = s.operand == 0 ? s.x[1].transpose(1, 2) : s.gradient;
  return op_of(s.x[s.operand]).axes == std::vector{0, 2, 1}
             ? matrix_product(right.transpose(1, 2), left.transpose(1, 2)).transpose(1, 2)
             : matrix_product(left, right);
}

bool passes_gradient(const Op& op, std::size_t operand) {
  switch (op.code) {
    case Code::elementwise:
      return elementwise_at(op.number).gradient != nullptr &&
             (op.operands.size() < 3 || operand > 0);
    case Code::top:
      return false;
    case Code::concat:
    case Code::matmul:
      return true;
    default:
      return operand == 0;
  }
}

Expression slope_of(const Op& op, const Slope& s) {
  const Expression& x = s.x[s.operand];
  switch (op.code) {
    case Code::elementwise:
      return summed_to_shape(elementwise_at(op.number).gradient(s).expand(op.shape), x.shape());
    case Code::permute: {
      std::vector<int> back(op.axes.size());
      for (int axis = 0; axis < x.rank(); ++axis) {
        back[op.axes[axis]] = axis;
      }
      return s.gradient.permute(back);
    }
    case Code::expand:
      return summed_to_shape(s.gradient, x.shape());
    case Code::slice:
      return s.gradient.spread(op.axis, op.start, x.size(op.axis), op.step);
    case Code::spread:
      return s.gradient.slice(op.axis, op.start, x.size(op.axis), op.step);
    case Code::concat: {
      Extent start;
      for (const Expression& part : std::span(s.x).first(s.operand)) {
        start = start + part.size(op.axis);
      }
      return s.gradient.slice(op.axis, start, x.size(op.axis));
    }
    case Code::sum:
      return s.gradient.expand(x.shape());
    case Code::max: {
      // Equal values share it.
      const Expression is_largest = x.apply("eq", {s.result});
      return is_largest * (s.gradient / is_largest.sum(op.axis));
    }
    case Code::cumsum:
      return flipped(flipped(s.gradient, op.axis).cumsum(op.axis), op.axis);
    case Code::gather:
      return s.gradient.scatter(op.axis, s.x[1], x.size(op.axis));
    case Code::scatter:
      return s.gradient.gather(op.axis, s.x[1]);
    case Code::take:
      return s.gradient.put(s.x[1], x.size(0));
    case Code::put:
      return s.gradient.take(s.x[1]).reshape(x.shape());
    case Code::matmul:
      return matmul_slope(s);
    default:
      return s.gradient.reshape(x.shape());
  }
}

}  // namespace

std::vector<Expression> gradients(const std::vector<Expression>& results,
                                  const std::vector<Expression>& result_gradients,
                                  const std::vector<Expression>& wanted) {
  Graph& graph = results[0].graph();
  std::map<int, Expression> known;
  const auto add_to = [&known](int id, const Expression& part) {
    if (const auto [entry, is_first] = known.emplace(id, part); !is_first) {
      entry->second = entry->second + part;
    }
  };
  std::vector<int> roots;
  for (std::size_t i = 0; i < results.size(); ++i) {
    roots.push_back(results[i].id());
    add_to(roots.back(), result_gradients[i]);
  }
  const std::vector<int> order = graph.order(roots);
  std::set<int> leading_to_wanted;
  for (const Expression& tensor : wanted) {
    leading_to_wanted.insert(tensor.id());
  }
  const auto flows = [&](const Op& op, std::size_t operand) {
    return leading_to_wanted.contains(op.operands[operand]) && passes_gradient(op, operand);
  };
  for (const int id : order) {
    for (std::size_t operand = 0; operand < graph[id].operands.size(); ++operand) {
      if (flows(graph[id], operand)) {
        leading_to_wanted.insert(id);
      }
    }
  }
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Op& op = graph[*id];
    if (!known.contains(*id)) {
      continue;
    }
    Slope slope{{}, graph.at(*id), known[*id], 0};
    for (const int operand : op.operands) {
      slope.x.push_back(graph.at(operand));
    }
    for (; slope.operand < std::ssize(op.operands); ++slope.operand) {
      if (flows(op, slope.operand)) {
        add_to(op.operands[slope.operand], slope_of(op, slope));
      }
    }
  }
  std::vector<Expression> found;
  found.reserve(wanted.size());
  for (const Expression& tensor : wanted) {
    found.push_back(known.contains(tensor.id()) ? known[tensor.id()]
                                                : graph.constant(0).expand(tensor.shape()));
  }
  return found;
}

}  // namespace netkiln::formula
