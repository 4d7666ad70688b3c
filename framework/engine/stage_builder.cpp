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

void StageBuilder::add_whole_layers(const std::string& phase,
                                    const std::function<bool(const Node&)>& wanted,
                                    void (Layer::*method)(const Pass&) const) {
  // Layers that share parameters take their turns in one task, since they may write to them.
  std::map<int, std::vector<std::pair<int, Activity*>>> by_owner;
  for (int position = 0; position < std::ssize(model_.nodes()); ++position) {
    if (const Node& node = model_.nodes()[position]; wanted(node)) {
      const int owner = node.table_positions.empty()
                            ? position
                            : model_.parameters()[node.table_positions[0]].uses[0].node;
      by_owner[owner].emplace_back(position, &profile_.activity(subject_of(node), phase));
    }
  }
  std::vector<std::vector<std::pair<int, Activity*>>> tasks;
  tasks.reserve(by_owner.size());
  for (const auto& [owner, layers] : by_owner) {
    tasks.push_back(layers);
  }
  end_shard_stage();
  stages_.push_back({static_cast<int>(tasks.size()),
                     [=, &model = model_, memory = workspace_](int task, int worker) {
                       for (const auto& layer : tasks[task]) {
                         layer.second->run(worker, [&] {
                           (*model.nodes()[layer.first].layer.*
                            method)(memory->pass(layer.first, memory->whole_batch(), worker));
                         });
                       }
                     }});
}

void StageBuilder::add_packing() {
  const bool rounds = workspace_->precision() == Precision::int16;
  add_whole_layers(
      "pack",
      [rounds](const Node& node) {
        return node.setup.packed > 0 || (rounds && node.setup.rounded > 0);
      },
      &Layer::pack);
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
    } else if (!model_.nodes()[position].setup.is_view) {
      add_node_forward(position);
      add_statistics(position, Workspace::Direction::forward);
    }
  }
}

void StageBuilder::add_backward() {
  for (int position = static_cast<int>(model_.nodes().size()) - 1; position >= 0; --position) {
    if (partition_.needs_gradient[position] && !model_.nodes()[position].setup.is_view) {
      add_statistics(position, Workspace::Direction::backward);
      add_node_backward(position);
    }
  }
  std::vector<int> readers;
  for (int position = 0; position < std::ssize(model_.nodes()); ++position) {
    if (const Node& node = model_.nodes()[position];
        node.keeps_state() && node.setup.update_reads_rows) {
      readers.push_back(position);
    }
  }
  add_whole_batch(readers, Workspace::Direction::backward);
  add_whole_layers(
      "update", [](const Node& node) { return node.keeps_state(); }, &Layer::update_state);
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

void StageBuilder::add_node_forward(int position) {
  const Node& node = model_.nodes()[position];
  Activity& activity = profile_.activity(subject_of(node), "forward", node.flops());
  add_batch_sums(position, activity, Workspace::Direction::forward);
  const int slices = partition_.slicings[position].forward;
  const auto runs = [serves_loss = node.serves_loss, memory = workspace_] {
    return !serves_loss || memory->is_scored;
  };
  if (slices == 0) {
    add_shard_work(activity, [=, layer = node.layer.get(), memory = workspace_](
                                 RowRange rows, int /*shard*/, int worker) {
      if (runs()) {
        layer->forward(memory->pass(position, rows, worker));
      }
    });
    return;
  }
  add_whole_batch({position}, Workspace::Direction::forward);
  const auto* layer = static_cast<const SlicedLayer*>(node.layer.get());
  stages_.push_back({slices, [=, &activity, memory = workspace_](int slice, int worker) {
                       activity.run(worker, [&] {
                         if (runs()) {
                           layer->forward_slice(
                               memory->pass(position, memory->whole_batch(), worker),
                               {slice, slices});
                         }
                       });
                     }});
}

void StageBuilder::add_node_backward(int position) {
  const Node& node = model_.nodes()[position];
  const bool tiled = partition_.tiled(position);
  if (tiled && !partition_.inputs_need_gradient(node) &&
      !static_cast<const SlicedLayer&>(*node.layer).prepares_tiles()) {
    return;
  }
  Activity& activity = profile_.activity(
      subject_of(node), "backward", partition_.backward_flops(node) - (tiled ? node.flops() : 0));
  add_batch_sums(position, activity, Workspace::Direction::backward);
  if (const int slices = partition_.slicings[position].backward; slices > 0) {
    add_whole_batch({position}, Workspace::Direction::backward);
    const auto* layer = static_cast<const SlicedLayer*>(node.layer.get());
    stages_.push_back({slices, [=, &activity, memory = workspace_](int slice, int worker) {
                         activity.run(worker, [&] {
                           layer->backward_slice(
                               memory->backward_pass(position, memory->whole_batch(), worker),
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
