#include "sweep/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/yaml.hpp"
#include "sweep/halving.hpp"

namespace netkiln {
namespace {

std::string place_in_round(std::size_t round, std::size_t place) {
  return fmt::format("round-{}-task-{}", round + 1, place + 1);
}

/// Of those in the halving, or of all if there is none.
std::map<std::string, const Member*> racing_members(std::vector<Group>& groups,
                                                    const Halving& halving) {
  std::map<std::string, const Member*> members;
  for (Group& group : groups) {
    const bool halves = !halving.field.empty();
    if (halves && !std::ranges::binary_search(halving.field, &group)) {
      continue;
    }
    for (const Member& member : group.members) {
      if (!halves || !member.trial.rungs.empty()) {
        members[member.trial.name] = &member;
      }
    }
  }
  return members;
}

}  // namespace

SweepRound current_round(const SweepFolder& folder, const SweepRecord& record) {
  std::vector<Group> groups = groups_of_sweep(folder, record);
  const Halving halving = halve(groups, record.metric);
  const std::map<std::string, const Member*> members = racing_members(groups, halving);
  SweepRound round{halving.rung};
  std::size_t places = 0;
  for (const Trial& trial : record.trials) {
    if (!members.contains(trial.name)) {
      continue;
    }
    const Member& member = *members.at(trial.name);
    SweepTask task{trial.rungs.empty() ? trial.name : place_in_round(round.number, places++), trial,
                   round.number > 0 ? trial.rungs.at(round.number - 1) : 0};
    if (round.number < trial.rungs.size()) {
      task.until = trial.rungs[round.number];
    }
    if (task.until ? !figure_at_rung(member, *task.until, record.metric) : !member.finished()) {
      round.due.push_back(std::move(task));
    }
  }
  if (round.due.empty() && record.refit) {
    ++round.number;
    if (const Study study = study_of_sweep(folder, record);
        study.refit && !study.refit->finished()) {
      round.due.push_back({refit_task, study.refit->trial});
    }
  }
  return round;
}

std::size_t round_count(const SweepRecord& record) {
  return record.trials.front().rungs.size() + (record.refit ? 2 : 1);
}

std::vector<std::string> task_names(const SweepRecord& record, std::size_t round) {
  if (round > record.trials.front().rungs.size()) {
    return {refit_task};
  }
  std::map<std::string, std::size_t> sizes;
  std::size_t largest = 0;
  for (const Trial& trial : record.trials) {
    if (!trial.rungs.empty()) {
      largest = std::max(largest, ++sizes[to_flow_yaml(trial.parameters)]);
    }
  }
  std::size_t settings = sizes.size();
  for (std::size_t rung = 0; rung < round; ++rung) {
    settings = survivors_of(settings);
  }
  std::vector<std::string> names(settings * largest);
  for (std::size_t place = 0; place < names.size(); ++place) {
    names[place] = place_in_round(round, place);
  }
  return names;
}

}  // namespace netkiln
