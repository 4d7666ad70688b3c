#pragma once

#include <optional>

#include "engine/padded_rows.hpp"
#include "engine/updater.hpp"

namespace netkiln {

/// Where a batch's values come from, and what becomes of its outputs. Many threads call it at once,
/// each for its own rows.
struct Feed {
  virtual ~Feed() = default;

  /// For an uneven input: the length of each of the batch's rows.
  virtual std::span<const Index> lengths(int input) const = 0;
  /// Uneven rows are whole here and in `score`, with padding at the end.
  virtual void gather(int input, Index first_row, Tensor values) const = 0;
  /// The whole batch's, for an output whose loss is a formula. NaN is a target that is missing.
  virtual ConstTensor target_values(int /*output*/) const { return {}; }
  /// For one of the model's wanted outputs, or for its formula's losses: returns the sum of these
  /// rows' losses, and sets the gradient of the batch's whole loss.
  virtual double score(int output, Index first_row, ConstTensor values, Tensor gradient) const = 0;
};

struct Batch {
  Index rows;
  const Feed& feed;
  /// False to compute outputs alone.
  bool is_scored = true;
  /// The number of finished updates.
  Index step = 0;
  /// For each of the update rule's optimizers.
  std::span<const double> learning_rates = {};
  bool measures_gradients = false;
};

/// A model compiled for batches of up to one size. With an update rule it trains, and without one
/// it evaluates. The model, the optimizers, and any statistics or team must outlive it. In a team,
/// every process runs every batch; all get the new weights, and the leader the outputs and scores.
class Plan {
 public:
  Plan(const Model& model, Index batch_rows, Index seed, const std::optional<UpdateRule>& rule = {},
       NodeStatistics* statistics = nullptr, Team* team = nullptr);

  /// What a plan would allocate.
  static double bytes(const Model& model, Index batch_rows, const std::optional<UpdateRule>& rule);

  void run(const Batch& batch);
  /// The last batch's, from before its update. Uneven rows are padded with NaN.
  ConstTensor output(Index number) const;
  /// The lengths of those rows. An even row counts as one step.
  Sequences output_sequences(Index number) const;
  /// The sum of the last batch's scores for one output.
  double score(Index output) const;

  /// After a batch that measures them: the sum of each parameter's squared gradient.
  std::vector<double> gradient_squares() const { return updater_->gradient_squares(); }
  std::vector<NamedTensor> optimizer_state() const { return updater_->state(); }
  /// Promises that the weights change no more, so that only the next batch packs them.
  void hold_weights() { holds_weights_ = true; }
  /// In a team, every process calls this before the leader reads that state.
  void gather_optimizer_state() const;
  /// No batch can run afterwards.
  void release_values() { workspace_.release_values(); }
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
  void send_results();

  const Model& model_;
  Partition partition_;
  int workers_;
  NodeStatistics* statistics_;
  Workspace workspace_;
  Profile profile_;
  std::unique_ptr<Updater> updater_;
  /// For each output, each shard's.
  std::vector<std::vector<ShardScore>> scores_;
  /// For each input and output that is uneven.
  std::vector<PaddedRows> padded_inputs_;
  std::vector<PaddedRows> padded_outputs_;
  /// And for what each loss reads.
  std::vector<PaddedRows> padded_scored_;
  std::vector<PaddedRows> padded_gradients_;
  const Batch* batch_ = nullptr;
  bool holds_weights_ = false;
  bool is_packed_ = false;
  StageRunner runner_;
  std::function<void()> share_results_;
};

}  // namespace netkiln
