#include "loader/contracts/contracts.hpp"

namespace netkiln {
namespace {

/// Each row has its own random numbers, so the order of the rows cannot matter.
std::vector<float> transformed_rows(const Transform& transform, Index width, bool backwards) {
  constexpr Index rows = 16;
  std::vector<float> values(rows * width);
  Random(1, "contract").fill_uniform(0, values);
  std::vector<float> scratch = contract_values(width, backwards ? 2 : 3);
  for (Index turn = 0; turn < rows; ++turn) {
    const Index row = backwards ? rows - 1 - turn : turn;
    transform.apply(
        {std::span(values).subspan(row * width, width), scratch, Random(2, "contract").fork(row)});
  }
  return values;
}

}  // namespace

ProbeReport try_contract(const Choice<Transform>& choice, const ProbeOptions& options) {
  const std::vector<std::vector<Shape>> usual{{{28, 28, 1}}, {{12, 10, 3}}, {{17}}};
  ProbeReport report;
  for (const std::vector<Shape>& inputs : options.inputs.empty() ? usual : options.inputs) {
    const Shape& shape = inputs.front();
    const auto transform = choice.make();
    try {
      transform->setup(shape);
    } catch (const InputError& error) {
      report.refused.push_back(shape.text() + ": " + error.diagnostics().front().message);
      continue;
    }
    const std::vector<float> values = transformed_rows(*transform, shape.size(), false);
    expect_finite(report, values, "on " + shape.text() + ", a result is not finite");
    expect_same_bits(report, values, transformed_rows(*transform, shape.size(), true),
                     "on " + shape.text() + ", the same row and sample.random give another result");
    report.checked.push_back("input " + shape.text());
  }
  return report;
}

}  // namespace netkiln
