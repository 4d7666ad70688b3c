#include "train/formula_loss.hpp"

#include <algorithm>
#include <netkiln/expansion.hpp>

#include "engine/plan.hpp"
#include "train/members.hpp"

namespace netkiln {
namespace {

class GivenOutputs final : public Feed {
 public:
  GivenOutputs(ConstTensor outputs, ConstTensor targets, Index steps, Tensor losses)
      : outputs_(outputs), targets_(targets), losses_(losses), lengths_(outputs.rows, 1) {
    // A sequence ends with its last target.
    for (Index row = 0; row < outputs.rows; ++row) {
      for (Index step = 0; step < steps && !targets.empty(); ++step) {
        lengths_[row] =
            std::isnan(targets(row, step * (targets.width / steps))) ? lengths_[row] : step + 1;
      }
    }
  }

  std::span<const Index> lengths(int /*input*/) const override { return lengths_; }
  ConstTensor target_values(int /*output*/) const override { return targets_; }
  void gather(int /*input*/, Index first_row, Tensor values) const override {
    std::ranges::copy(outputs_.slice(first_row, values.rows).all(), values.data);
  }
  double score(int /*output*/, Index first_row, ConstTensor values,
               Tensor gradient) const override {
    std::ranges::copy(values.all(), &losses_(first_row, 0));
    std::ranges::fill(gradient.all(), 0.0F);
    return 0;
  }

 private:
  ConstTensor outputs_;
  ConstTensor targets_;
  Tensor losses_;
  std::vector<Index> lengths_;
};

}  // namespace

std::optional<WantedLoss> wanted_loss(const Head& head) {
  const auto* loss = dynamic_cast<const FormulaLoss*>(head.loss.get());
  if (loss == nullptr) {
    return std::nullopt;
  }
  return WantedLoss{head.choice,
                    head.name(),
                    loss->formula(),
                    loss->names(),
                    head.meaning == Head::Meaning::values ? Shape() : head.target.shape,
                    head.positions(),
                    head.meaning == Head::Meaning::classes};
}

std::shared_ptr<const Model> loss_model(const Head& head, const Node& output, ModelPlan plan) {
  plan.layers.clear();
  plan.train_only.clear();
  plan.inputs = {{"output", head.members > 0 ? Shape{output.shape.last()} : output.shape,
                  output.lengths != even_rows}};
  plan.outputs = {{.layer = "output", .loss = wanted_loss(head)}};
  try {
    auto model = std::make_shared<Model>(plan);
    model->allocate(0);
    return model;
  } catch (const InputError&) {
    return nullptr;  // It has been built once already, so only a layer's name can be missing.
  }
}

std::vector<float> losses_of_outputs(const Head& head, ConstTensor outputs, ConstTensor targets) {
  std::vector<float> losses(outputs.rows * head.positions(), NAN);
  if (!head.loss_model) {
    return losses;
  }
  std::vector<float> average;
  const Node& input = head.loss_model->nodes()[0];
  const GivenOutputs feed(
      has_members(head, outputs) ? average_members(head, outputs, average) : outputs, targets,
      input.lengths == even_rows ? 0 : input.shape[0],
      {losses.data(), outputs.rows, head.positions()});
  Plan(*head.loss_model, outputs.rows, 0).run({outputs.rows, feed});
  return losses;
}

}  // namespace netkiln
