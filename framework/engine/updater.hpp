#pragma once

#include <algorithm>
#include <netkiln/optimizer.hpp>
#include <optional>
#include <vector>

#include "engine/chunked_head.hpp"
#include "engine/stage_builder.hpp"

namespace netkiln {

/// Portable arithmetic takes a smaller weight or loss gradient for zero, so that the product of two
/// is not denormal.
constexpr float least_factor = 0x1p-60F;

struct UpdateRule {
  /// The experiment's, and then each group's.
  std::vector<const Optimizer*> optimizers;
  /// For each of the model's parameters, its optimizer. Empty if there is only one.
  std::vector<int> optimizer_of = {};
  std::optional<double> clip_norm = {};
  Precision precision = Precision::f32;

  int number_for(Index parameter) const {
    return optimizer_of.empty() ? 0 : optimizer_of[parameter];
  }
  /// Each stretch of weights can be updated as soon as its gradient is known, while it is in cache.
  bool fused() const {
    return !clip_norm && std::ranges::all_of(optimizers, &Optimizer::elementwise);
  }
};

/// The timetable's updates: the parameters' gradients, their sum over the micro-batches, clipping,
/// and the optimizer. In a team each piece of the weights has one process, which alone keeps its
/// optimizer's state.
class Updater {
 public:
  /// `head` is null unless an output is chunked.
  Updater(const Model& model, const Partition& partition, Workspace& workspace,
          const ChunkedHead* head, Profile& profile, const UpdateRule& rule, int workers);

  /// What an updater would allocate, at most.
  static double bytes(const Model& model, const Partition& partition, const UpdateRule& rule);

  std::vector<Stage> stages(int moment, Profile& profile);
  void begin_step(std::span<const double> learning_rates, bool measures_gradients) {
    learning_rates_ = learning_rates;
    measures_gradients_ = measures_gradients || rule_.clip_norm;
  }
  std::vector<double> gradient_squares() const;
  /// The optimizer's state, as `optimizer/<n>/<tensor>`.
  std::vector<NamedTensor> state() const;

  /// In a team: list the transfers that end a step, and those that a checkpoint needs.
  void send_results();
  void send_state_to_leader() const;

 private:
  struct Learned {
    const Parameter* parameter;
    /// Those that are not frozen.
    std::vector<Parameter::Use> uses;
    int optimizer;
    std::vector<Buffer> state;
    /// Unless the update is fused and there are no micro-batches.
    Buffer gradient;
    Activity* gradient_activity;
    Activity* update_activity;
  };

  struct Piece {
    int learned;
    Index first;
    Index count;
    double squares = 0;
    double flops = 0;
    int owner = 0;
  };

  struct alignas(64) WorkerMemory {
    Buffer gradient;
    /// A shared parameter's gradient from one more of its uses.
    Buffer addend;
    std::vector<std::span<float>> state;
  };

  void add_parameter(int position, Profile& profile);
  bool is_elementwise(const Piece& piece) const {
    return rule_.optimizers[learned_[piece.learned].optimizer]->elementwise();
  }
  void add_piece(Piece piece, double flops_per_weight);
  std::span<float> gradient_of(const Piece& piece, int worker) const;
  std::span<float> shard_gradient(const Parameter::Use& use, int shard, const Piece& piece) const;
  void sum_shards(const Parameter::Use& use, const Piece& piece, std::span<float> total) const;
  void gradient_from(const Parameter::Use& use, const Piece& piece, std::span<float> gradient,
                     int worker);
  void sum_uses(const Piece& piece, std::span<float> gradient, int worker);
  void compute_gradient(Piece& piece, int worker);
  void update(const Piece& piece, int worker);
  void find_clipping();
  /// When its gradient is computed.
  int moment_of(const Piece& piece) const {
    return workspace_.timetable().updated_at(learned_[piece.learned].parameter->uses[0].node);
  }
  /// Over those of one moment, or over all.
  Stage over_pieces(std::optional<int> moment, std::function<void(Piece&, int worker)> work);

  void divide_among(const Team& team);
  /// They bring to each piece's process all that its gradient is made of.
  std::vector<Stage> gathering_stages(int moment, Profile& profile);
  void add_own_shards(const Piece& piece) const;
  void send_subtotals(int moment) const;
  void send_squares();

  const Model& model_;
  const Partition& partition_;
  Workspace& workspace_;
  const ChunkedHead* head_;
  UpdateRule rule_;
  std::vector<Learned> learned_;
  std::vector<std::vector<Piece>> tasks_;
  double last_task_flops_ = 0;
  int rank_ = 0;
  /// In a team: neighbouring pieces with one owner, joined.
  std::vector<Piece> stretches_;
  std::vector<WorkerMemory> workers_;
  std::span<const double> learning_rates_;
  bool measures_gradients_ = false;
  float clipping_ = 1;
};

}  // namespace netkiln
