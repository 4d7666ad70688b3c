// What an Updater does beside its own work when a team shares the update.

#include <algorithm>
#include <map>

#include "engine/shard_tree.hpp"
#include "engine/traffic.hpp"
#include "engine/updater.hpp"

namespace netkiln {

// All processes have a part of each moment's pieces. Neighbours stay together, so that a layer's
// rows go to few of them.
void Updater::divide_among(const Team& team) {
  std::map<int, double> totals;
  for (const std::vector<Piece>& task : tasks_) {
    for (const Piece& piece : task) {
      totals[moment_of(piece)] += piece.flops;
    }
  }
  std::map<int, double> given;
  for (std::vector<Piece>& task : tasks_) {
    for (Piece& piece : task) {
      const double total = totals[moment_of(piece)];
      double& before = given[moment_of(piece)];
      const bool goes_on = !stretches_.empty() && stretches_.back().learned == piece.learned;
      piece.owner = goes_on && !is_elementwise(piece)
                        ? stretches_.back().owner
                        : static_cast<int>((before + piece.flops / 2) / total * team.size());
      before += piece.flops;
      if (goes_on && stretches_.back().owner == piece.owner &&
          stretches_.back().first + stretches_.back().count == piece.first) {
        stretches_.back().count += piece.count;
      } else {
        stretches_.push_back(piece);
      }
    }
  }
}

void Updater::add_own_shards(const Piece& piece) const {
  for (const Parameter::Use& use : learned_[piece.learned].uses) {
    if (!partition_.sums_shards(use.node)) {
      continue;
    }
    for_each_subtree(workspace_.filled_shards(), workspace_.owners(), [&](int first, int count) {
      if (count > 1 && workspace_.owners()(first) == rank_) {
        add_shards(
            count, [&](int shard) { return shard_gradient(use, first + shard, piece).data(); },
            shard_gradient(use, first, piece));
      }
    });
  }
}

void Updater::send_subtotals(int moment) const {
  for (const Piece& stretch : stretches_) {
    for (const Parameter::Use& use : learned_[stretch.learned].uses) {
      if (moment_of(stretch) == moment && partition_.sums_shards(use.node)) {
        for_each_subtree(workspace_.filled_shards(), workspace_.owners(),
                         [&](int first, int /*count*/) {
                           workspace_.team()->send(workspace_.owners()(first), stretch.owner,
                                                   shard_gradient(use, first, stretch));
                         });
      }
    }
  }
}

std::vector<Stage> Updater::gathering_stages(int moment, Profile& profile) {
  if (workspace_.team() == nullptr) {
    return {};
  }
  WantedRows rows;
  for (const Piece& stretch : stretches_) {
    for (const Parameter::Use& use : learned_[stretch.learned].uses) {
      if (moment_of(stretch) == moment && partition_.tiled(use.node)) {
        rows.add(workspace_, use.node, Workspace::Direction::backward, stretch.owner);
      }
    }
  }
  return {{static_cast<int>(tasks_.size()),
           [this, moment](int task, int worker) {
             if (moment_of(tasks_[task][0]) != moment) {
               return;
             }
             for (const Piece& piece : tasks_[task]) {
               learned_[piece.learned].gradient_activity->run(worker,
                                                              [&] { add_own_shards(piece); });
             }
           },
           exchanging(workspace_.team(), profile, [this, rows, moment] {
             rows.send(workspace_);
             send_subtotals(moment);
           })}};
}

void Updater::send_squares() {
  for (std::vector<Piece>& task : tasks_) {
    for (Piece& piece : task) {
      workspace_.team()->send_one(piece.owner, Team::everyone, piece.squares);
    }
  }
}

void Updater::send_results() {
  for (const Piece& stretch : stretches_) {
    workspace_.team()->send(
        stretch.owner, Team::everyone,
        learned_[stretch.learned].parameter->values.subspan(stretch.first, stretch.count));
  }
  if (measures_gradients_ && !rule_.clip_norm) {
    send_squares();
  }
}

void Updater::send_state_to_leader() const {
  for (const Piece& stretch : stretches_) {
    for (const Buffer& state : learned_[stretch.learned].state) {
      workspace_.team()->send(stretch.owner, Team::leader,
                              state.all().subspan(stretch.first, stretch.count));
    }
  }
}

}  // namespace netkiln
