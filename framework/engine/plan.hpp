#pragma once

#include <optional>

#include "engine/chunked_head.hpp"
#include "engine/padded_rows.hpp"
#include "engine/updater.hpp"

namespace netkiln {

/// A model compiled for batches of up to one size. With an update rule it trains, and without one
/// it evaluates. The model, the optimizers, and any statistics or team must outlive it. In a team,
/// every process runs every batch; all get the new weights, and the leader the outputs and scores.
class Plan {
 public:
  Plan(const Model& model, Index batch_rows, Index seed, const std::optional<UpdateRule>& rule = {},
       NodeStatistics* statistics = nullptr, Team* team = nullptr, const Batching& batching = {});

  /// What a plan would allocate.
  static double bytes(const Model& model, Index batch_rows, const std::optional<UpdateRule>& rule,
                      const Batching& batching = {});

  void run(const Batch& batch);
  /// The last batch's, from before its update. Uneven rows are padded with NaN. The chunked
  /// output has a shape and no values.
  ConstTensor output(Index number) const;
  /// The lengths of those rows. An even row counts as one step.
  Sequences output_sequences(Index number) const;
  /// The sum of the last batch's scores for one output.
  double score(Index output) const { return score_sums_[output]; }
  int chunked_output() const { return partition_.batching.chunked_output; }

  /// After a batch that measures them: the sum of each parameter's squared gradient.
  std::vector<double> gradient_squares() const { return updater_->gradient_squares(); }
  std::vector<NamedTensor> optimizer_state() const { return updater_->state(); }
  /// In a team, every process calls this before the leader reads that state.
  void gather_optimizer_state() const;
  /// No batch can run afterwards.
  void release_values();
  void start_profile() { profile_.start(workers_); }
  const Profile& profile() const { return profile_; }

 private:
  struct alignas(64) ShardScore {
    double sum = 0;
  };

  std::vector<Stage> build_stages(const std::optional<UpdateRule>& rule);
  Sequences sequences_of(int node, RowRange rows) const;
  void gather_shard(int input, RowRange rows, int worker);
  void gather_targets(int node, RowRange rows, int worker) const;
  void finish_shard(int output, RowRange rows, int shard, int worker);
  void score_shard(int output, RowRange rows, int shard, ConstTensor values, int worker);
  Tensor output_rows(Index number, RowRange rows) const;
  void run_micro_batch();
  void send_results();

  const Model& model_;
  Partition partition_;
  int workers_;
  NodeStatistics* statistics_;
  Workspace workspace_;
  Profile profile_;
  std::unique_ptr<ChunkedHead> head_;
  std::unique_ptr<Updater> updater_;
  /// For each output, each shard's.
  std::vector<std::vector<ShardScore>> scores_;
  std::vector<double> score_sums_;
  /// For each input and output that is uneven, and each output that micro-batches put together.
  std::vector<PaddedRows> padded_inputs_;
  std::vector<PaddedRows> padded_outputs_;
  /// And for what each loss reads.
  std::vector<PaddedRows> padded_scored_;
  std::vector<PaddedRows> padded_gradients_;
  const Batch* batch_ = nullptr;
  bool is_packed_ = false;
  StageRunner runner_;
  std::function<void()> share_results_;
};

}  // namespace netkiln
