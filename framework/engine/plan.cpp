#include "engine/plan.hpp"

#include <algorithm>

#include "engine/shard_tree.hpp"
#include "engine/traffic.hpp"
#include "support/threads.hpp"

namespace netkiln {
namespace {

int workers_for(const Partition& partition) {
  return std::min(thread_count(), partition.widest_stage());
}

Precision precision_of(const Model& model, const std::optional<UpdateRule>& rule) {
  return rule ? rule->precision : model.inference_precision();
}

Index padded_width(const Node& node) { return node.lengths == even_rows ? 0 : node.shape.size(); }

/// 0 if an output is read where it was computed, or never.
Index copied_width(const Model& model, const Partition& partition, int node) {
  if (partition.owners[node] == partition.chunked) {
    return 0;
  }
  return partition.has_micro_batches() ? model.nodes()[node].shape.size()
                                       : padded_width(model.nodes()[node]);
}

Index gradient_width(const Model& model, const Partition& partition, int node) {
  return partition.owners[node] == partition.chunked ? 0 : padded_width(model.nodes()[node]);
}

}  // namespace

double Plan::bytes(const Model& model, Index batch_rows, const std::optional<UpdateRule>& rule,
                   const Batching& batching) {
  const Partition partition(model, batch_rows, rule.has_value(), batching);
  const int workers = workers_for(partition);
  double padded = 0;
  for (int input = 0; input < model.input_count(); ++input) {
    padded += static_cast<double>(padded_width(model.nodes()[input]));
  }
  for (const int output : model.outputs()) {
    padded += static_cast<double>(copied_width(model, partition, output) +
                                  gradient_width(model, partition, output));
  }
  return padded * static_cast<double>(batch_rows) * sizeof(float) +
         Workspace::bytes(model, partition, workers, precision_of(model, rule)) +
         (partition.chunked >= 0 ? ChunkedHead::bytes(model, partition, workers) : 0) +
         (rule ? Updater::bytes(model, partition, *rule) : 0);
}

Plan::Plan(const Model& model, Index batch_rows, Index seed, const std::optional<UpdateRule>& rule,
           NodeStatistics* statistics, Team* team, const Batching& batching)
    : model_(model),
      partition_(model, batch_rows, rule.has_value(), batching),
      workers_(workers_for(partition_)),
      statistics_(statistics),
      workspace_(model, partition_, seed, workers_, precision_of(model, rule), team),
      scores_(model.wanted_outputs(), std::vector<ShardScore>(partition_.shards)),
      score_sums_(scores_.size()),
      runner_(build_stages(rule), workers_, model.arithmetic()),
      share_results_(exchanging(team, profile_, [this] { send_results(); })) {
  for (int input = 0; input < model.input_count(); ++input) {
    padded_inputs_.emplace_back(batch_rows, padded_width(model.nodes()[input]));
  }
  for (const int output : model.outputs()) {
    padded_outputs_.emplace_back(batch_rows, copied_width(model, partition_, output));
  }
  for (const int scored : model.scored()) {
    const Node& node = model.nodes()[scored];
    padded_scored_.emplace_back(batch_rows, node.serves_loss ? padded_width(node) : 0);
    padded_gradients_.emplace_back(batch_rows, gradient_width(model, partition_, scored));
  }
}

std::vector<Stage> Plan::build_stages(const std::optional<UpdateRule>& rule) {
  StageBuilder builder(model_, partition_, workspace_, profile_, statistics_);
  if (partition_.chunked >= 0) {
    head_ = std::make_unique<ChunkedHead>(model_, partition_, workspace_, workers_, statistics_);
    builder.head_stages = [this] { return head_->stages(profile_); };
  }
  builder.add_packing();
  builder.add_shard_work(profile_.activity("the batch", "gather"),
                         [this](RowRange rows, int /*shard*/, int worker) {
                           for (int input = 0; input < model_.input_count(); ++input) {
                             gather_shard(input, rows, worker);
                           }
                         });
  builder.add_forward(
      [this](int node, RowRange rows, int worker) { gather_targets(node, rows, worker); });
  builder.add_shard_work(profile_.activity("the loss", "evaluate"),
                         [this](RowRange rows, int shard, int worker) {
                           for (int output = 0; output < std::ssize(model_.outputs()); ++output) {
                             if (output != chunked_output()) {
                               finish_shard(output, rows, shard, worker);
                             }
                           }
                         });
  if (!rule) {
    return std::move(builder).finish();
  }
  builder.add_backward([&](int moment) {
    // A profile lists the work in the order in which it is first met.
    if (!updater_) {
      updater_ = std::make_unique<Updater>(model_, partition_, workspace_, head_.get(), profile_,
                                           *rule, workers_);
    }
    return updater_->stages(moment, profile_);
  });
  return std::move(builder).finish();
}

Sequences Plan::sequences_of(int node, RowRange rows) const {
  return workspace_.sequences(model_.nodes()[node].lengths, 1, rows);
}

void Plan::gather_shard(int input, RowRange rows, int worker) {
  const Tensor values = workspace_.value(input, rows, worker);
  if (model_.nodes()[input].lengths == even_rows) {
    batch_->feed.gather(input, rows.first, values);
    return;
  }
  const Sequences sequences = sequences_of(input, rows);
  batch_->feed.gather(input, rows.first, padded_inputs_[input].rows(sequences));
  padded_inputs_[input].pack(sequences, values);
}

void Plan::gather_targets(int node, RowRange rows, int worker) const {
  const ConstTensor all = batch_->feed.target_values(model_.nodes()[node].target_of);
  const Sequences sequences = sequences_of(node, rows);
  for (Index row = 0; row < rows.count; ++row) {
    const Tensor own = sequences.of(workspace_.value(node, rows, worker), row);
    std::copy_n(&all(rows.first + row, 0), own.size(), own.data);
  }
}

void Plan::finish_shard(int output, RowRange rows, int shard, int worker) {
  const int node = model_.outputs()[output];
  ConstTensor values = workspace_.value(node, rows, worker);
  if (padded_outputs_[output].width() > 0) {
    values = padded_outputs_[output].pad(sequences_of(node, rows), values);
  }
  if (batch_->is_scored && output < model_.wanted_outputs()) {
    score_shard(output, rows, shard, values, worker);
  }
}

void Plan::score_shard(int output, RowRange rows, int shard, ConstTensor values, int worker) {
  const Tensor gradient = workspace_.output_gradient(output, rows, worker);
  double& sum = scores_[output][shard].sum;
  const int node = model_.scored()[output];
  const bool is_even = model_.nodes()[node].lengths == even_rows;
  if (node != model_.outputs()[output]) {
    values = workspace_.value(node, rows, worker);
    values = is_even ? values : padded_scored_[output].pad(sequences_of(node, rows), values);
  }
  if (is_even) {
    sum = batch_->feed.score(output, rows.first, values, gradient);
  } else {
    const Sequences sequences = sequences_of(node, rows);
    sum = batch_->feed.score(output, rows.first, values, padded_gradients_[output].rows(sequences));
    padded_gradients_[output].pack(sequences, gradient);
  }
  if (model_.arithmetic() == Arithmetic::portable) {
    kernels::clear_below(least_factor, gradient.all());
  }
  workspace_.merge_output_gradient(output, rows, worker);
}

void Plan::run(const Batch& batch) {
  batch_ = &batch;
  workspace_.begin_batch(batch.rows, batch.step);
  workspace_.is_scored = batch.is_scored;
  for (int input = 0; input < model_.input_count(); ++input) {
    if (model_.nodes()[input].lengths != even_rows) {
      workspace_.set_lengths(input, batch.feed.lengths(input));
    }
  }
  if (updater_) {
    updater_->begin_step(batch.learning_rates, batch.measures_gradients);
  }
  if (head_) {
    head_->begin_batch(batch);
  }
  using Packing = Workspace::Packing;
  workspace_.packing =
      !is_packed_ ? Packing::all : (batch.has_same_weights ? Packing::none : Packing::changed);
  std::ranges::fill(score_sums_, 0);
  do {
    workspace_.next_micro_batch();
    run_micro_batch();
    workspace_.packing = Packing::none;
    is_packed_ = true;
  } while (!workspace_.is_last_micro_batch());
}

void Plan::run_micro_batch() {
  const auto is_sliced = [](const Slicing& slicing) { return slicing.forward > 0; };
  if (workspace_.packing == Workspace::Packing::none && !updater_ && !head_ &&
      workspace_.filled_shards() == 1 && std::ranges::none_of(partition_.slicings, is_sliced)) {
    runner_.run_alone();
  } else {
    runner_.run();
  }
  share_results_();
  for (int output = 0; output < std::ssize(scores_); ++output) {
    double sum = 0;
    add_shards(
        workspace_.filled_shards(), [&](int shard) { return &scores_[output][shard].sum; },
        std::span(&sum, 1));
    score_sums_[output] += output == chunked_output() ? head_->score() : sum;
  }
}

void Plan::release_values() {
  workspace_.release_values();
  head_.reset();
}

void Plan::send_results() {
  Team& team = *workspace_.team();
  for (int process = 0; process < team.size(); ++process) {
    const RowRange rows = workspace_.rows_of(process);
    for (Index output = 0; rows.count > 0 && output < std::ssize(model_.outputs()); ++output) {
      if (output != chunked_output()) {
        team.send(process, Team::leader, output_rows(output, rows).all());
      }
    }
  }
  for (std::vector<ShardScore>& scores : scores_) {
    for (int shard = 0; shard < workspace_.filled_shards(); ++shard) {
      team.send_one(workspace_.owners()(shard), Team::leader, scores[shard].sum);
    }
  }
  if (updater_ && workspace_.is_last_micro_batch()) {
    updater_->send_results();
  }
}

void Plan::gather_optimizer_state() const {
  updater_->send_state_to_leader();
  workspace_.team()->exchange();
}

Tensor Plan::output_rows(Index number, RowRange rows) const {
  const int node = model_.outputs()[number];
  if (number == chunked_output()) {
    return {nullptr, rows.count, model_.nodes()[node].shape.size()};
  }
  return padded_outputs_[number].width() > 0
             ? padded_outputs_[number].rows(sequences_of(node, rows))
             : workspace_.value(node, rows, 0);
}

ConstTensor Plan::output(Index number) const { return output_rows(number, workspace_.batch()); }

Sequences Plan::output_sequences(Index number) const {
  return sequences_of(model_.outputs()[number], workspace_.batch());
}

}  // namespace netkiln
