#include "formula/loss.hpp"

#include <algorithm>
#include <netkiln/expansion.hpp>
#include <set>

#include "formula/graph/axis_trace.hpp"
#include "formula/graph/elementwise.hpp"
#include "formula/language/formula.hpp"
#include "formula/language/library.hpp"

namespace netkiln {

std::vector<std::string> FormulaLoss::names() const { return formula::Formula(formula()).names(); }

bool FormulaLoss::needs_target() const { return std::ranges::count(names(), "target") > 0; }

double FormulaLoss::evaluate(const LossPass& pass) const {
  std::ranges::fill(pass.gradient.all(), pass.scale);
  double sum = 0;
  for (const float loss : pass.outputs.all()) {
    sum += loss;
  }
  return sum;
}

namespace formula {
namespace {

/// Whether an operation on single numbers gives the same before and after their means are taken.
bool commutes_with_mean(const Graph& graph, const Op& op) {
  if (op.code != Code::elementwise || !op.shape.empty()) {
    return false;
  }
  const std::string_view name = elementwise_at(op.number).name;
  const auto is_constant = [&](int at) { return graph[op.operands[at]].code == Code::constant; };
  return name == "add" || name == "sub" || (name == "div" && is_constant(1)) ||
         (name == "mul" && (is_constant(0) || is_constant(1)));
}

}  // namespace
}  // namespace formula

bool formula::mixes_targets(const Expression& losses, const Expression& targets) {
  const Graph& graph = losses.graph();
  const std::vector<int> order = graph.order({losses.id()});
  const std::map<int, AxisTrace> rows = trace_axis(graph, order, 0, Extent::rows());
  std::set<int> reached{graph.base_of(targets.id())};
  for (const int id : order) {
    const Op& op = graph[id];
    if (std::ranges::any_of(op.operands, [&](int operand) { return reached.contains(operand); })) {
      const bool pools = (op.code == Code::sum || op.code == Code::max) &&
                         !product_of(op.shape).over(product_of(losses.shape()));
      if (pools || rows.at(id).is_mixed()) {
        return true;
      }
      reached.insert(id);
    }
  }
  return false;
}

Expression formula::loss_by_position(Expression result, const Extents& positions) {
  Graph& graph = result.graph();
  if (const Op op = graph[result.id()]; commutes_with_mean(graph, op)) {
    const Expression first = loss_by_position(graph.at(op.operands[0]), positions);
    return first.apply(std::string(elementwise_at(op.number).name),
                       {loss_by_position(graph.at(op.operands[1]), positions)});
  }
  // The mean of everything is left to the head, which knows of weights and of missing targets.
  const Fusion* fusion = graph.fusion(result.id());
  const bool is_whole = fusion == nullptr || fusion->kind != Fusion::Kind::mean;
  if (!is_whole) {
    result = graph.at(fusion->operands[0]);
  }
  Extents shape = positions;
  shape.insert(shape.begin(), Extent::rows());
  const Extent values = product_of(result.shape());
  if (values == 1) {
    return result.reshape({}).expand(shape);
  }
  if (!result.size(0).over(Extent::rows()) ||
      (is_whole && values.over(Extent::rows() * Extent::rows()))) {
    throw InputError::in_option(
        "forward", "it gives " + text_of(result.shape()) + ", but a loss has a value for each row",
        "keep the batch, N, as the first axis and as no other; N×1 with N broadcasts to N×N");
  }
  // Each position has values of its own, or each step, or each row.
  Extents kept = shape;
  while (kept.size() > 1 && (!values.over(product_of(kept)) ||
                             (result.size(0) == Extent::rows() && values != product_of(shape) &&
                              (result.rank() < 2 || !kept[1].over(result.size(1)))))) {
    kept.pop_back();
  }
  kept.resize(shape.size(), 1);
  Extents grouped = kept;
  grouped.emplace_back(-1);
  return call_function(graph, "mean", {result.reshape(grouped), Index{-1}})
      .expression.expand(shape);
}

}  // namespace netkiln
