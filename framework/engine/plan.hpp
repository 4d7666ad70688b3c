#pragma once

#include <functional>
#include <netkiln/loss.hpp>
#include <optional>

#include "engine/updater.hpp"

namespace netkiln {

/// Writes some rows of a batch: all of the model's inputs, one after another in each row. `scratch`
/// has room for one row. Many threads call it at once.
using Gather = std::function<void(Index first_row, Tensor inputs, std::span<float> scratch)>;

struct Batch {
  Index rows;
  const Gather& gather;
  /// Empty to compute outputs alone.
  ConstTensor targets = {};
  /// The number of finished updates.
  Index step = 0;
  double learning_rate = 0;
};

struct BatchLoss {
  double sum = 0;
  double weight = 0;
};

/// A model compiled for batches of up to one size. With an update rule it trains, and without one
/// it evaluates. The model, the loss and the optimizer must outlive it.
class Plan {
 public:
  Plan(const Model& model, const Loss* loss, Index batch_rows, Index seed,
       const std::optional<UpdateRule>& rule = {});

  /// What a plan would allocate.
  static double bytes(const Model& model, Index batch_rows, const std::optional<UpdateRule>& rule);

  BatchLoss run(const Batch& batch);
  /// The last batch's, from before its update.
  ConstTensor outputs() const;

  std::vector<NamedTensor> optimizer_state() const { return updater_->state(); }
  void start_profile() { profile_.start(workers_); }
  const Profile& profile() const { return profile_; }

 private:
  struct alignas(64) ShardLoss {
    double sum = 0;
  };

  std::vector<Stage> build_stages(const std::optional<UpdateRule>& rule);
  void gather(RowRange rows, int worker);
  void evaluate_loss(RowRange rows, int shard, int worker);

  const Model& model_;
  const Loss* loss_;
  Partition partition_;
  int workers_;
  Workspace workspace_;
  Profile profile_;
  std::unique_ptr<Updater> updater_;
  /// For each worker: a row of scratch, then a shard's rows if they must be dealt to several
  /// inputs.
  std::vector<Buffer> gathered_;
  std::vector<ShardLoss> shard_losses_;
  const Batch* batch_ = nullptr;
  float loss_scale_ = 1;
  StageRunner runner_;
};

}  // namespace netkiln
