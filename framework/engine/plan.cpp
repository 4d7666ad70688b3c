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

Plan::Plan(const Model& model, Index batch_rows, Index seed, const std::optional<UpdateRule>& rule,
           NodeStatistics* statistics)
    : model_(model),
      partition_(model, batch_rows, rule.has_value()),
      workers_(workers_for(partition_)),
      statistics_(statistics),
      workspace_(model, partition_, seed, workers_, rule ? rule->precision : Precision::f32),
      scores_(model.wanted_outputs(), std::vector<ShardScore>(partition_.shards)),
      runner_(build_stages(rule), workers_, model.arithmetic()) {}

std::vector<Stage> Plan::build_stages(const std::optional<UpdateRule>& rule) {
  StageBuilder builder(model_, partition_, workspace_, profile_, statistics_);
  builder.add_packing();
  builder.add_shard_work(
      profile_.activity("the batch", "gather"), [this](RowRange rows, int /*shard*/, int worker) {
        for (int input = 0; input < model_.input_count(); ++input) {
          batch_->feed.gather(input, rows.first, workspace_.value(input, rows, worker));
        }
      });
  builder.add_forward();
  builder.add_shard_work(
      profile_.activity("the loss", "evaluate"), [this](RowRange rows, int shard, int worker) {
        for (int output = 0; batch_->is_scored && output < model_.wanted_outputs(); ++output) {
          score_shard(output, rows, shard, worker);
        }
      });
  if (!rule) {
    return std::move(builder).finish();
  }
  builder.add_backward();
  std::vector<Stage> stages = std::move(builder).finish();
  updater_ = std::make_unique<Updater>(model_, partition_, workspace_, profile_, *rule, workers_);
  std::ranges::move(updater_->stages(), std::back_inserter(stages));
  return stages;
}

void Plan::score_shard(int output, RowRange rows, int shard, int worker) {
  const Tensor gradient = workspace_.output_gradient(output, rows, worker);
  scores_[output][shard].sum = batch_->feed.score(
      output, rows.first, workspace_.value(model_.outputs()[output], rows, worker), gradient);
  if (model_.arithmetic() == Arithmetic::portable) {
    kernels::clear_below(least_factor, gradient.all());
  }
  workspace_.merge_output_gradient(output, rows, worker);
}

void Plan::run(const Batch& batch) {
  batch_ = &batch;
  workspace_.begin_batch(batch.rows, batch.step);
  if (updater_) {
    updater_->begin_step(batch.learning_rates, batch.measures_gradients);
  }
  runner_.run();
}

ConstTensor Plan::output(Index number) const {
  return workspace_.value(model_.outputs()[number], workspace_.whole_batch(), 0);
}

double Plan::score(Index output) const {
  double sum = 0;
  add_shards(
      workspace_.filled_shards(), [&](int shard) { return &scores_[output][shard].sum; },
      std::span(&sum, 1));
  return sum;
}

}  // namespace netkiln
