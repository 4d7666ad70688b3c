#include "engine/traffic.hpp"

namespace netkiln {

void WantedRows::add(const Workspace& workspace, int node, Workspace::Direction direction,
                     int reader) {
  for (const int buffer : workspace.buffers_read(node, direction)) {
    wanted_.emplace(buffer, reader);
  }
}

void WantedRows::send(const Workspace& workspace) const {
  Team& team = *workspace.team();
  for (int process = 0; process < team.size(); ++process) {
    const RowRange rows = workspace.rows_of(process);
    for (const auto& [buffer, reader] : wanted_) {
      if (rows.count > 0) {
        team.send(process, reader, workspace.view(buffer, rows, 0).all());
      }
    }
  }
}

std::function<void()> exchanging(Team* team, Profile& profile, std::function<void()> send) {
  if (team == nullptr) {
    return [] {};
  }
  return [team, &activity = profile.activity("the network", "exchange"), send = std::move(send)] {
    // No task runs meanwhile, so any worker's tally is free.
    activity.run(0, [&] {
      send();
      team->exchange();
    });
  };
}

}  // namespace netkiln
