#include "probe/probe_formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/plan.hpp"
#include "probe/finding.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln::probe {
namespace {

constexpr Index formula_rows = 5;

bool is_all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// Inputs between 0 and 1, where a logarithm or a root is defined too.
struct DrawnRows final : Feed {
  std::span<const Index> lengths(int /*input*/) const override { return {}; }
  void gather(int input, Index first_row, Tensor values) const override {
    Random(input, "probe formula").fill_uniform(first_row * values.width, values.all());
  }
  double score(int /*output*/, Index first_row, ConstTensor values,
               Tensor gradient) const override {
    Random(0, "probe gradient").fill_normal(first_row * gradient.width, gradient.all());
    return is_all_finite(values.all()) ? 0 : 1;
  }
};

std::string derived_facts(const Model& model) {
  double flops = 0;
  bool mixes_rows = false;
  for (const Node& node : model.nodes()) {
    flops += node.flops();
    mixes_rows = mixes_rows || node.mixes_rows();
  }
  return fmt::format(" gives {}, with {} and {} FLOPs a row{}", model.output(0).shape.text(),
                     counted(model.parameter_count(), "parameter"),
                     with_commas(static_cast<Index>(flops)),
                     mixes_rows ? "; it mixes the rows of a batch" : "");
}

}  // namespace

std::string try_formula(const Choice<Layer>& layer, const std::vector<Shape>& inputs,
                        Index outputs_needed) {
  ModelPlan plan{.outputs = {{.values = outputs_needed}}};
  Value written = layer.value();
  Value names = Value::list();
  for (const Shape& shape : inputs) {
    plan.inputs.push_back({fmt::format("x{}", plan.inputs.size() + 1), shape});
    names.items.push_back(Value::of_text(plan.inputs.back().name));
  }
  written.set("name", Value::of_text(layer.type())).set("inputs", names);
  plan.layers = {{written, layer.registry()}};
  Model model(plan);
  const auto optimizer = Choice<Optimizer>(Value::of_text("sgd"), layer.registry()).make();
  const std::optional<UpdateRule> rule = UpdateRule{.optimizers = {optimizer.get()}};
  if (model.weight_bytes() + Plan::bytes(model, formula_rows, rule) > 1e9) {
    throw InputError("it is too large to check, with over 1 GB");
  }
  model.allocate(0);
  const DrawnRows rows;
  const std::array rate{1e-3};
  Plan step(model, formula_rows, 0, rule);
  step.run({formula_rows, rows, true, 0, rate});
  if (step.score(0) > 0) {
    throw Finding("its output is not finite, even for inputs between 0 and 1");
  }
  for (const Parameter& parameter : model.parameters()) {
    if (!is_all_finite(parameter.values)) {
      throw Finding(fmt::format("the gradient of '{}' is not finite", parameter.name));
    }
  }
  return derived_facts(model);
}

}  // namespace netkiln::probe
