#pragma once

#include <functional>
#include <set>
#include <utility>

#include "engine/activity.hpp"
#include "engine/workspace.hpp"

namespace netkiln {

// In a team, every process has the memory of the whole batch, but only the rows of its own shards
// are current there. Whatever needs other rows has them sent first. So each task is the one that
// a single process would run, on the same values.

/// Rows of a batch that some processes are about to read.
class WantedRows {
 public:
  /// What a pass of this node over the whole batch reads. `reader` may be Team::everyone.
  void add(const Workspace& workspace, int node, Workspace::Direction direction, int reader);
  /// Lists the transfers of the current batch.
  void send(const Workspace& workspace) const;

 private:
  /// A buffer, and who reads it.
  std::set<std::pair<int, int>> wanted_;
};

/// Calls `send`, which lists transfers, and carries them out. Without a team it does nothing.
std::function<void()> exchanging(Team* team, Profile& profile, std::function<void()> send);

}  // namespace netkiln
