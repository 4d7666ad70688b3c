#include <algorithm>
#include <numeric>

#include "loader/contracts/contracts.hpp"

namespace netkiln {
namespace {

constexpr Index descent_steps = 12;

/// Minimizes half the sum of the squared weights, whose gradient is the weights themselves.
std::vector<float> descend(const Choice<Optimizer>& choice, const Shape& shape, Index stretch,
                           bool renew) {
  auto optimizer = choice.make();
  std::vector<float> weights = contract_values(shape.size(), 1);
  std::vector state(optimizer->state_count(), std::vector<float>(weights.size()));
  for (Index step = 1; step <= descent_steps; ++step) {
    const std::vector<float> gradient = weights;
    for (Index first = 0; first < shape.size(); first += stretch) {
      const Index count = std::min(stretch, shape.size() - first);
      std::vector<std::span<float>> kept;
      kept.reserve(state.size());
      for (std::vector<float>& values : state) {
        kept.push_back(std::span(values).subspan(first, count));
      }
      optimizer->update({std::span(weights).subspan(first, count),
                         std::span(gradient).subspan(first, count), kept, optimizer->learning_rate,
                         step, "layer.weight", shape});
    }
    if (renew) {
      optimizer = choice.make();
    }
  }
  return weights;
}

double squared_length(const std::vector<float>& values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

void try_descent(ProbeReport& report, const Choice<Optimizer>& optimizer, const Shape& shape) {
  constexpr Index odd_stretch = 13;
  const std::vector<float> weights = descend(optimizer, shape, shape.size(), false);
  expect_finite(report, weights, "a weight stops being finite");
  if (squared_length(weights) >= squared_length(contract_values(shape.size(), 1))) {
    report.findings.emplace_back(
        "it does not lower the sum of squared weights, given its gradient");
  }
  expect_same_bits(report, weights, descend(optimizer, shape, shape.size(), true),
                   "it remembers something outside update.state, so a resumed run would differ");
  if (optimizer.make()->elementwise()) {
    expect_same_bits(report, weights, descend(optimizer, shape, odd_stretch, false),
                     "it claims to be elementwise, but differs when the tensor is cut up");
  }
  report.checked.push_back("weights " + shape.text());
}

}  // namespace

ProbeReport try_contract(const Choice<Optimizer>& optimizer) {
  ProbeReport report;
  for (const Shape& shape : {Shape{7, 19}, Shape{21}, Shape{4, 3, 3, 3}}) {
    if (report.findings.empty()) {
      try_descent(report, optimizer, shape);
    }
  }
  return report;
}

}  // namespace netkiln
