#include "engine/updater.hpp"

#include <algorithm>
#include <cmath>
#include <netkiln/vector_math.hpp>

#include "engine/shard_tree.hpp"
#include "engine/traffic.hpp"

namespace netkiln {
namespace {

/// Small pieces are gathered into tasks of about this much work.
constexpr double task_flops = 2.5e5;
/// What updating one weight, and adding one shard's part of its gradient, cost in matmul FLOPs.
constexpr double update_flops = 24;
constexpr double shard_sum_flops = 12;
constexpr Index largest_summed_piece = 16'384;
constexpr Index piece_alignment = 16;
/// An optimizer's state decays where gradients stay zero. Portable arithmetic clears it often
/// enough that even halving at every step does not take it from here to the denormal numbers.
constexpr float least_state = 0x1p-100F;
constexpr Index steps_between_clearings = 16;

/// One piece, or an even number, so that two threads get as much as each other.
Index piece_count(Index size) {
  const Index count = (size + largest_summed_piece - 1) / largest_summed_piece;
  return count == 1 ? 1 : count + count % 2;
}

double sum_of_squares(std::span<const float> values) {
  return sum_over(std::ssize(values),
                  [values](Index i) { return static_cast<double>(values[i]) * values[i]; });
}

bool keeps_gradients(const Partition& partition, const UpdateRule& rule) {
  return !rule.fused() || partition.has_micro_batches();
}

}  // namespace

double Updater::bytes(const Model& model, const Partition& partition, const UpdateRule& rule) {
  double floats = 0;
  for (Index i = 0; i < std::ssize(model.parameters()); ++i) {
    if (const Parameter& parameter = model.parameters()[i]; model.learns(parameter)) {
      floats += static_cast<double>(parameter.spec.shape.size()) *
                (rule.optimizers[rule.number_for(i)]->state_count() +
                 (keeps_gradients(partition, rule) ? 1 : 0));
    }
  }
  return floats * sizeof(float);
}

Updater::Updater(const Model& model, const Partition& partition, Workspace& workspace,
                 const ChunkedHead* head, Profile& profile, const UpdateRule& rule, int workers)
    : model_(model),
      partition_(partition),
      workspace_(workspace),
      head_(head),
      rule_(rule),
      workers_(workers) {
  for (int position = 0; position < std::ssize(model.parameters()); ++position) {
    if (model.learns(model.parameters()[position])) {
      add_parameter(position, profile);
    }
  }
  if (const Team* team = workspace.team()) {
    rank_ = team->rank();
    divide_among(*team);
  }
  Index largest = 0;
  Index largest_shared = 0;
  for (const std::vector<Piece>& task : tasks_) {
    for (const Piece& piece : task) {
      largest = std::max(largest, piece.count);
      largest_shared =
          std::max(largest_shared, learned_[piece.learned].uses.size() > 1 ? piece.count : 0);
    }
  }
  for (WorkerMemory& worker : workers_) {
    worker.gradient = Buffer(rule.fused() || partition.has_micro_batches() ? largest : 0);
    worker.addend = Buffer(largest_shared);
  }
}

void Updater::add_parameter(int position, Profile& profile) {
  const Parameter& parameter = model_.parameters()[position];
  std::vector<Parameter::Use> uses = parameter.uses;
  std::erase_if(uses,
                [this](const Parameter::Use& use) { return model_.nodes()[use.node].frozen; });
  // The first use that has tiles cuts the parameter for all of them.
  const auto cutter =
      std::ranges::find_if(uses, [this](auto& use) { return partition_.tiled(use.node); });
  const bool tiled = cutter != uses.end();
  const Parameter::Use lead = tiled ? *cutter : uses[0];
  const Node& node = model_.nodes()[lead.node];
  const Index size = parameter.spec.shape.size();
  const int number = static_cast<int>(learned_.size());
  learned_.push_back(
      {&parameter,
       uses,
       rule_.number_for(position),
       {},
       Buffer(keeps_gradients(partition_, rule_) ? size : 0),
       &profile.activity(subject_of(node), "gradient", tiled && lead.slot == 0 ? node.flops() : 0),
       &profile.activity(subject_of(node), "update")});
  for (int i = 0; i < rule_.optimizers[rule_.number_for(position)]->state_count(); ++i) {
    learned_.back().state.emplace_back(size);
  }
  const double tile_flops = node.flops() *
                            static_cast<double>(partition_.micro_batch.longest_rows) /
                            static_cast<double>(node.parameter_count());
  for (const Tile& tile : partition_.slicings[lead.node].tiles) {
    if (tile.parameter == lead.slot) {
      add_piece({number, tile.first, tile.count}, tile_flops);
    }
  }
  const Index pieces = tiled ? 0 : piece_count(size);
  for (Index i = 0; i < pieces; ++i) {
    const auto edge = [&](Index part) {
      return part == pieces ? size : size * part / pieces / piece_alignment * piece_alignment;
    };
    add_piece({number, edge(i), edge(i + 1) - edge(i)}, shard_sum_flops * (partition_.shards - 1));
  }
}

void Updater::add_piece(Piece piece, double flops_per_weight) {
  piece.flops = (flops_per_weight + update_flops) * static_cast<double>(piece.count);
  if (tasks_.empty() || last_task_flops_ + piece.flops > task_flops ||
      moment_of(tasks_.back()[0]) != moment_of(piece)) {
    tasks_.emplace_back();
    last_task_flops_ = 0;
  }
  tasks_.back().push_back(piece);
  last_task_flops_ += piece.flops;
}

std::span<float> Updater::gradient_of(const Piece& piece, int worker) const {
  const bool is_passing =
      rule_.fused() && workspace_.micro_batch().count == workspace_.batch().count;
  return is_passing ? workers_[worker].gradient.all().first(piece.count)
                    : learned_[piece.learned].gradient.all().subspan(piece.first, piece.count);
}

std::span<float> Updater::shard_gradient(const Parameter::Use& use, int shard,
                                         const Piece& piece) const {
  return workspace_.shard_gradients(use.node, shard)[use.slot].subspan(piece.first, piece.count);
}

void Updater::sum_shards(const Parameter::Use& use, const Piece& piece,
                         std::span<float> total) const {
  const ShardOwners owners = workspace_.owners();
  add_shards(
      owners.shards, [&](int shard) { return shard_gradient(use, shard, piece).data(); }, total,
      owners.processes > 1 ? &owners : nullptr);
}

void Updater::gradient_from(const Parameter::Use& use, const Piece& piece,
                            std::span<float> gradient, int worker) {
  if (partition_.tiled(use.node)) {
    static_cast<const SlicedLayer&>(*model_.nodes()[use.node].layer)
        .tile_gradient(workspace_.backward_pass(use.node, workspace_.micro_batch(), worker),
                       {use.slot, piece.first, piece.count}, gradient);
  } else if (use.node == partition_.chunked) {
    std::ranges::copy(head_->gradient(use.slot).subspan(piece.first, piece.count),
                      gradient.begin());
  } else {
    sum_shards(use, piece, gradient);
  }
}

void Updater::sum_uses(const Piece& piece, std::span<float> gradient, int worker) {
  const std::vector<Parameter::Use>& uses = learned_[piece.learned].uses;
  gradient_from(uses[0], piece, gradient, worker);
  for (const Parameter::Use& use : std::span(uses).subspan(1)) {
    const std::span<float> addend = workers_[worker].addend.all().first(piece.count);
    gradient_from(use, piece, addend, worker);
    for_each_index(piece.count, [gradient, addend](Index i) { gradient[i] += addend[i]; });
  }
}

void Updater::compute_gradient(Piece& piece, int worker) {
  const std::span<float> gradient = gradient_of(piece, worker);
  learned_[piece.learned].gradient_activity->run(worker, [&] {
    if (workspace_.micro_batch().first == 0) {
      sum_uses(piece, gradient, worker);
      return;
    }
    const std::span<float> part = workers_[worker].gradient.all().first(piece.count);
    sum_uses(piece, part, worker);
    for_each_index(piece.count, [gradient, part](Index i) { gradient[i] += part[i]; });
  });
  if (measures_gradients_ && workspace_.is_last_micro_batch()) {
    piece.squares = sum_of_squares(gradient);
  }
}

void Updater::update(const Piece& piece, int worker) {
  const Learned& learned = learned_[piece.learned];
  const Parameter& parameter = *learned.parameter;
  const std::span<float> gradient = gradient_of(piece, worker);
  std::vector<std::span<float>>& state = workers_[worker].state;
  state.resize(learned.state.size());
  for (std::size_t i = 0; i < state.size(); ++i) {
    state[i] = learned.state[i].all().subspan(piece.first, piece.count);
  }
  learned.update_activity->run(worker, [&] {
    if (clipping_ != 1) {
      for_each_index(piece.count, [gradient, scale = clipping_](Index i) { gradient[i] *= scale; });
    }
    rule_.optimizers[learned.optimizer]->update(
        {parameter.values.subspan(piece.first, piece.count), gradient, state,
         learning_rates_[learned.optimizer] * parameter.rate_factor, workspace_.step() + 1,
         parameter.name, parameter.spec.shape});
    if (model_.arithmetic() == Arithmetic::portable &&
        workspace_.step() % steps_between_clearings == 0) {
      kernels::clear_below(least_factor, parameter.values.subspan(piece.first, piece.count));
      for (const std::span<float> values : state) {
        kernels::clear_below(least_state, values);
      }
    }
  });
}

void Updater::find_clipping() {
  double squares = 0;
  for (const std::vector<Piece>& task : tasks_) {
    for (const Piece& piece : task) {
      squares += piece.squares;
    }
  }
  // The 1e-6 is PyTorch's.
  clipping_ = static_cast<float>(std::min(*rule_.clip_norm / (std::sqrt(squares) + 1e-6), 1.0));
}

Stage Updater::over_pieces(std::optional<int> moment, std::function<void(Piece&, int)> work) {
  std::vector<std::span<Piece>> chosen;
  for (std::vector<Piece>& task : tasks_) {
    if (!moment || moment_of(task[0]) == *moment) {
      chosen.emplace_back(task);
    }
  }
  return {static_cast<int>(chosen.size()),
          [this, chosen, work = std::move(work)](int task, int worker) {
            for (Piece& piece : chosen[task]) {
              if (piece.owner == rank_) {
                work(piece, worker);
              }
            }
          }};
}

std::vector<Stage> Updater::stages(int moment, Profile& profile) {
  std::vector<Stage> stages = gathering_stages(moment, profile);
  stages.push_back(over_pieces(moment, [this, is_fused = rule_.fused()](Piece& piece, int worker) {
    compute_gradient(piece, worker);
    if (is_fused && workspace_.is_last_micro_batch()) {
      update(piece, worker);
    }
  }));
  if (rule_.fused() || moment != workspace_.timetable().last_moment()) {
    return stages;
  }
  if (rule_.clip_norm) {
    // This moment may have no pieces, and a stage without tasks is left out.
    if (stages.back().tasks == 0) {
      stages.back() = {1, [](int /*task*/, int /*worker*/) {}};
    }
    stages.back().finish =
        [this, gather = exchanging(workspace_.team(), profile, [this] { send_squares(); })] {
          if (workspace_.is_last_micro_batch()) {
            gather();
            find_clipping();
          }
        };
  }
  stages.push_back(over_pieces({}, [this](Piece& piece, int worker) {
    if (!workspace_.is_last_micro_batch()) {
      return;
    }
    if (is_elementwise(piece)) {
      update(piece, worker);
    } else if (piece.first == 0) {
      update({piece.learned, 0, std::ssize(learned_[piece.learned].parameter->values)}, worker);
    }
  }));
  return stages;
}

std::vector<double> Updater::gradient_squares() const {
  std::vector<double> squares(model_.parameters().size());
  for (const std::vector<Piece>& task : tasks_) {
    for (const Piece& piece : task) {
      squares[learned_[piece.learned].parameter - model_.parameters().data()] += piece.squares;
    }
  }
  return squares;
}

std::vector<NamedTensor> Updater::state() const {
  std::vector<NamedTensor> tensors;
  for (const Learned& learned : learned_) {
    for (std::size_t i = 0; i < learned.state.size(); ++i) {
      tensors.push_back({"optimizer/" + std::to_string(i) + '/' + learned.parameter->name,
                         learned.parameter->spec.shape, learned.state[i].all()});
    }
  }
  return tensors;
}

}  // namespace netkiln
