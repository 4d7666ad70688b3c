#include "engine/stage_builder.hpp"

#include <algorithm>
#include <map>

#include "engine/traffic.hpp"

namespace netkiln {
namespace {

void backward_shard(const Layer& layer, Pass pass, std::span<const std::span<float>> gradients) {
  if (dynamic_cast<const SlicedLayer*>(&layer) == nullptr) {
    for (const std::span<float> gradient : gradients) {
      std::ranges::fill(gradient, 0.0F);
    }
  }
  pass.parameter_gradients = gradients;
  layer.backward(pass);
}

}  // namespace

std::string subject_of(const Node& node) { return "layer '" + node.name + "'"; }

StageBuilder::StageBuilder(const Model& model, const Partition& partition, Workspace& workspace,
                           Profile& profile, NodeStatistics* statistics)
    : model_(model),
      partition_(partition),
      workspace_(&workspace),
      profile_(profile),
      statistics_(statistics) {}

void StageBuilder::add_shard_work(Activity& activity, ShardWork work) {
  chain_.emplace_back(&activity, std::move(work));
}

void StageBuilder::end_shard_stage() {
  if (chain_.empty()) {
    return;
  }
  stages_.push_back({workspace_->most_own_shards(),
                     [chain = std::move(chain_), memory = workspace_](int task, int worker) {
                       const int shard = memory->own_shard(task);
                       if (shard < 0) {
                         return;
                       }
                       const RowRange rows = memory->shard(shard);
                       for (const auto& link : chain) {
                         link.first->run(worker, [&] { link.second(rows, shard, worker); });
                       }
                     }});
  chain_.clear();
}

void StageBuilder::add_whole_batch(const std::vector<int>& nodes, Workspace::Direction direction) {
  end_shard_stage();
  if (workspace_->team() == nullptr || nodes.empty()) {
    return;
  }
  WantedRows rows;
  for (const int node : nodes) {
    rows.add(*workspace_, node, direction, Team::everyone);
  }
  stages_.push_back(
      {1, [send = exchanging(workspace_->team(), profile_, [rows, memory = workspace_] {
             rows.send(*memory);
           })](int /*task*/, int /*worker*/) { send(); }});
}

void StageBuilder::add_whole_layers(const std::string& phase, const std::vector<int>& nodes,
                                    const std::function<void(int, int)>& work) {
  // Layers that share parameters take their turns in one task, since they may write to them.
  std::map<int, std::vector<std::pair<int, Activity*>>> by_owner;
  for (const int position : nodes) {
    const Node& node = model_.nodes()[position];
    const int owner = node.table_positions.empty()
                          ? position
                          : model_.parameters()[node.table_positions[0]].uses[0].node;
    by_owner[owner].emplace_back(position, &profile_.activity(subject_of(node), phase));
  }
  std::vector<std::vector<std::pair<int, Activity*>>> tasks;
  tasks.reserve(by_owner.size());
  for (const auto& [owner, layers] : by_owner) {
    tasks.push_back(layers);
  }
  end_shard_stage();
  stages_.push_back({static_cast<int>(tasks.size()), [=](int task, int worker) {
                       for (const auto& layer : tasks[task]) {
                         layer.second->run(worker, [&] { work(layer.first, worker); });
                       }
                     }});
}

void StageBuilder::add_packing() {
  std::vector<int> nodes;
  std::vector<bool> changes;
  for (const Node& node : model_.nodes()) {
    const int position = static_cast<int>(changes.size());
    if (workspace_->packs(position)) {
      nodes.push_back(position);
    }
    // A frozen layer may share the tensors of one that learns.
    changes.push_back(std::ranges::any_of(node.table_positions, [this](int entry) {
      return !model_.nodes()[model_.parameters()[entry].uses[0].node].frozen;
    }));
  }
  add_whole_layers("pack", nodes,
                   [changes, &model = model_, memory = workspace_](int node, int worker) {
                     using Packing = Workspace::Packing;
                     if (memory->packing == Packing::all ||
                         (memory->packing == Packing::changed && changes[node])) {
                       model.nodes()[node].layer->pack(memory->packing_pass(node, worker));
                     }
                     if (memory->packing == Packing::all) {
                       model.forget_bases(node);
                     }
                   });
}

void StageBuilder::add_forward(const std::function<void(int, RowRange, int)>& gather_targets) {
  for (int input = 0; input < model_.input_count(); ++input) {
    add_statistics(input, Workspace::Direction::forward);
  }
  for (int position = model_.input_count(); position < std::ssize(model_.nodes()); ++position) {
    if (model_.nodes()[position].target_of >= 0) {
      add_shard_work(profile_.activity("the batch", "gather"),
                     [=, memory = workspace_](RowRange rows, int /*shard*/, int worker) {
                       if (memory->is_scored) {
                         gather_targets(position, rows, worker);
                       }
                     });
    } else if (position == partition_.chunked) {
      if (!partition_.needs_gradient[position]) {
        add_head();
      }
    } else if (!model_.nodes()[position].setup.is_view) {
      add_node_forward(position, Workspace::Direction::forward);
      add_statistics(position, Workspace::Direction::forward);
    }
  }
}

void StageBuilder::add_head() {
  add_whole_batch({partition_.chunked}, Workspace::Direction::forward);
  std::ranges::move(head_stages(), std::back_inserter(stages_));
}

void StageBuilder::add_backward(const std::function<std::vector<Stage>(int)>& update) {
  using Work = Timetable::Work;
  const std::vector<Timetable::Moment>& moments = workspace_->timetable().moments();
  for (int now = 0; now < std::ssize(moments); ++now) {
    const int position = moments[now].node;
    if (moments[now].work == Work::recompute) {
      add_node_forward(position, Workspace::Direction::recompute);
    } else if (moments[now].work == Work::backward) {
      add_node_backward(position);
    } else if (moments[now].work == Work::update) {
      add_state_updates(now);
      std::ranges::move(update(now), std::back_inserter(stages_));
    }
  }
}

void StageBuilder::add_state_updates(int moment) {
  std::vector<int> keepers;
  std::vector<int> readers;
  for (int position = 0; position < std::ssize(model_.nodes()); ++position) {
    if (const Node& node = model_.nodes()[position];
        workspace_->timetable().updated_at(position) == moment && node.keeps_state()) {
      keepers.push_back(position);
      if (node.setup.update_reads_rows) {
        readers.push_back(position);
      }
    }
  }
  add_whole_batch(readers, Workspace::Direction::backward);
  add_whole_layers("update", keepers, [&model = model_, memory = workspace_](int node, int worker) {
    model.nodes()[node].layer->update_state(memory->pass(node, memory->micro_batch(), worker));
  });
}

void StageBuilder::add_statistics(int position, Workspace::Direction direction) {
  if (statistics_ == nullptr) {
    return;
  }
  add_shard_work(
      profile_.activity("the statistics", "gather"),
      [=, seen = statistics_, memory = workspace_](RowRange rows, int shard, int worker) {
        if (seen->is_on && direction == Workspace::Direction::forward) {
          seen->see_values(position, memory->value(position, rows, worker), shard, worker);
        } else if (seen->is_on) {
          seen->see_gradient(position,
                             memory->backward_pass(position, rows, worker).output_gradient, shard);
        }
      });
}

void StageBuilder::add_batch_sums(int position, Activity& activity,
                                  Workspace::Direction direction) {
  const Node& node = model_.nodes()[position];
  if (!partition_.sums_batch(node)) {
    return;
  }
  add_shard_work(activity, [=, layer = node.layer.get(), memory = workspace_](
                               RowRange rows, int shard, int worker) {
    const std::span<double> sums = memory->shard_sums(position, shard);
    std::ranges::fill(sums, 0);
    if (direction == Workspace::Direction::forward) {
      layer->sum_forward(memory->pass(position, rows, worker), sums);
    } else {
      layer->sum_backward(memory->backward_pass(position, rows, worker), sums);
    }
  });
  end_shard_stage();
  const auto gather = exchanging(workspace_->team(), profile_,
                                 [=, memory = workspace_] { memory->send_sums(position); });
  stages_.back().finish = [=, memory = workspace_] {
    gather();
    memory->total_sums(position, direction);
  };
}

void StageBuilder::add_node_forward(int position, Workspace::Direction direction) {
  const Node& node = model_.nodes()[position];
  const bool is_first = direction == Workspace::Direction::forward;
  Activity& activity =
      profile_.activity(subject_of(node), is_first ? "forward" : "recompute", node.flops());
  if (is_first) {
    add_batch_sums(position, activity, direction);
  }
  const int slices = partition_.slicings[position].forward;
  // What does not depend on a growing sequence is kept from its first steps.
  const bool runs_once = model_.plan().is_generating && !node.setup.is_generating;
  const auto runs = [runs_once, serves_loss = node.serves_loss,
                     memory = workspace_](const Pass& pass) {
    return runs_once ? pass.past == 0 : !serves_loss || memory->is_scored;
  };
  if (slices == 0) {
    add_shard_work(activity, [=, layer = node.layer.get(), memory = workspace_](
                                 RowRange rows, int /*shard*/, int worker) {
      if (const Pass pass = memory->pass(position, rows, worker, direction); runs(pass)) {
        layer->forward(pass);
      }
    });
    return;
  }
  add_whole_batch({position}, direction);
  const auto* layer = static_cast<const SlicedLayer*>(node.layer.get());
  stages_.push_back({slices, [=, &activity, memory = workspace_](int slice, int worker) {
                       activity.run(worker, [&] {
                         const Pass pass =
                             memory->pass(position, memory->micro_batch(), worker, direction);
                         if (runs(pass)) {
                           layer->forward_slice(pass, {slice, slices});
                         }
                       });
                     }});
}

void StageBuilder::add_node_backward(int position) {
  const Node& node = model_.nodes()[position];
  const bool tiled = partition_.tiled(position);
  if (position != partition_.chunked) {
    add_statistics(position, Workspace::Direction::backward);
  }
  if (tiled && !partition_.inputs_need_gradient(node) && !partition_.sums_batch(node) &&
      !static_cast<const SlicedLayer&>(*node.layer).prepares_tiles()) {
    return;
  }
  const double flops = partition_.backward_flops(node) - (tiled ? node.flops() : 0);
  Activity& activity = profile_.activity(subject_of(node), "backward", flops);
  add_batch_sums(position, activity, Workspace::Direction::backward);
  if (position == partition_.chunked) {
    add_head();
  } else if (const int slices = partition_.slicings[position].backward; slices > 0) {
    add_whole_batch({position}, Workspace::Direction::backward);
    const auto* layer = static_cast<const SlicedLayer*>(node.layer.get());
    stages_.push_back({slices, [=, &activity, memory = workspace_](int slice, int worker) {
                         activity.run(worker, [&] {
                           layer->backward_slice(
                               memory->backward_pass(position, memory->micro_batch(), worker),
                               {slice, slices});
                         });
                       }});
  } else {
    add_shard_work(activity, [=, &node, memory = workspace_](RowRange rows, int shard, int worker) {
      backward_shard(*node.layer, memory->backward_pass(position, rows, worker),
                     memory->shard_gradients(position, shard));
    });
  }
  if (workspace_->has_gradients_to_merge(position)) {
    add_shard_work(activity, [=, memory = workspace_](RowRange rows, int /*shard*/, int worker) {
      memory->merge_gradients(position, rows, worker);
    });
  }
}

std::vector<Stage> StageBuilder::finish() && {
  end_shard_stage();
  return std::move(stages_);
}

}  // namespace netkiln
