#include "formula/loss.hpp"

#include <algorithm>
#include <netkiln/expansion.hpp>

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

Expression formula::loss_by_position(Expression result, const Extents& positions) {
  Graph& graph = result.graph();
  // The mean of everything is left to the head, which knows of weights and of missing targets.
  if (const Fusion* fusion = graph.fusion(result.id());
      fusion != nullptr && fusion->kind == Fusion::Kind::mean) {
    result = graph.at(fusion->operands[0]);
  }
  Extents shape = positions;
  shape.insert(shape.begin(), Extent::rows());
  const Extent values = product_of(result.shape());
  if (values == 1) {
    return result.reshape({}).expand(shape);
  }
  if (!result.size(0).over(Extent::rows())) {
    throw InputError::in_option(
        "forward", "it gives " + text_of(result.shape()) + ", but a loss has a value for each row",
        "keep the batch, N, as the first axis");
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
