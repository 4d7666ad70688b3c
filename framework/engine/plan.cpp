#include "engine/plan.hpp"

#include <algorithm>

#include "engine/shard_tree.hpp"
#include "support/threads.hpp"

namespace netkiln {
namespace {

int workers_for(const Partition& partition) {
  return std::min(thread_count(), partition.widest_stage());
}

}  // namespace

double Plan::bytes(const Model& model, Index batch_rows, const std::optional<UpdateRule>& rule) {
  const Partition partition(model, batch_rows, rule.has_value());
  return Workspace::bytes(model, partition, workers_for(partition)) +
         (rule ? Updater::bytes(model, *rule) : 0);
}

Plan::Plan(const Model& model, const Loss* loss, Index batch_rows, Index seed,
           const std::optional<UpdateRule>& rule)
    : model_(model),
      loss_(loss),
      partition_(model, batch_rows, rule.has_value()),
      workers_(workers_for(partition_)),
      workspace_(model, partition_, seed, workers_, rule ? rule->precision : Precision::f32),
      shard_losses_(partition_.shards),
      runner_(build_stages(rule), workers_, model.arithmetic()) {
  for (int worker = 0; worker < workers_; ++worker) {
    gathered_.emplace_back(model.input_width() *
                           (model.input_count() > 1 ? partition_.shard_rows + 1 : 1));
  }
}

std::vector<Stage> Plan::build_stages(const std::optional<UpdateRule>& rule) {
  StageBuilder builder(model_, partition_, workspace_, profile_);
  builder.add_packing();
  builder.add_shard_work(
      profile_.activity("the batch", "gather"),
      [this](RowRange rows, int /*shard*/, int worker) { gather(rows, worker); });
  builder.add_forward();
  builder.add_shard_work(
      profile_.activity("the loss", "evaluate"),
      [this](RowRange rows, int shard, int worker) { evaluate_loss(rows, shard, worker); });
  if (!rule) {
    return std::move(builder).finish();
  }
  builder.add_backward();
  std::vector<Stage> stages = std::move(builder).finish();
  updater_ = std::make_unique<Updater>(model_, partition_, workspace_, profile_, *rule, workers_);
  std::ranges::move(updater_->stages(), std::back_inserter(stages));
  return stages;
}

void Plan::gather(RowRange rows, int worker) {
  const Index width = model_.input_width();
  const std::span<float> scratch = gathered_[worker].all().first(width);
  if (model_.input_count() == 1) {
    batch_->gather(rows.first, workspace_.value(0, rows, worker), scratch);
    return;
  }
  const Tensor joined{gathered_[worker].data() + width, rows.count, width};
  batch_->gather(rows.first, joined, scratch);
  Index column = 0;
  for (int input = 0; input < model_.input_count(); ++input) {
    const Tensor values = workspace_.value(input, rows, worker);
    for (Index row = 0; row < rows.count; ++row) {
      std::copy_n(&joined(row, column), values.width, values.row(row).begin());
    }
    column += values.width;
  }
}

void Plan::evaluate_loss(RowRange rows, int shard, int worker) {
  if (batch_->targets.empty()) {
    return;
  }
  const Tensor gradient = workspace_.output_gradient(rows, worker);
  shard_losses_[shard].sum =
      loss_->evaluate({outputs().slice(rows.first, rows.count),
                       batch_->targets.slice(rows.first, rows.count), gradient, loss_scale_});
  if (model_.arithmetic() == Arithmetic::portable) {
    kernels::clear_below(least_factor, gradient.all());
  }
}

BatchLoss Plan::run(const Batch& batch) {
  BatchLoss loss{0, batch.targets.empty() ? 0 : loss_->weight(batch.targets)};
  loss_scale_ = loss.weight > 0 ? static_cast<float>(1 / loss.weight) : 0;
  batch_ = &batch;
  workspace_.begin_batch(batch.rows, batch.step);
  if (updater_) {
    updater_->set_learning_rate(batch.learning_rate);
  }
  runner_.run();
  add_shards(
      workspace_.filled_shards(), [this](int shard) { return &shard_losses_[shard].sum; },
      std::span(&loss.sum, 1));
  return loss;
}

ConstTensor Plan::outputs() const {
  return workspace_.value(static_cast<int>(model_.nodes().size()) - 1, workspace_.whole_batch(), 0);
}

}  // namespace netkiln
