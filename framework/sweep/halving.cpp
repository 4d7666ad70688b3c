#include "sweep/halving.hpp"

#include <algorithm>
#include <cmath>

#include "sweep/ranking.hpp"

namespace netkiln {
namespace {

void mark_dropped(Group& group) {
  for (Member& member : group.members) {
    if (!member.finished() && !member.altered() && !member.trial.rungs.empty()) {
      member.status = "dropped";
    }
  }
}

void mark_paused(Group& group) {
  for (Member& member : group.members) {
    if (member.status == "interrupted" && member.figures.contains(member.run->info().steps)) {
      member.status = "paused";
    }
  }
}

}  // namespace

std::vector<Index> halving_rungs(Index steps, std::size_t settings) {
  std::vector<Index> rungs;
  // Two settings always train to the end.
  for (; settings > 2 && rungs.size() < most_rungs; settings = survivors_of(settings)) {
    steps = (steps + 1) / 2;
    rungs.insert(rungs.begin(), steps);
  }
  return rungs;
}

std::optional<double> figure_at_rung(const Member& member, Index step, const std::string& metric) {
  const auto [split, name] = split_metric(metric);
  if (member.finished() && member.run->info().steps <= step) {
    return member.run->info().metric(split, name).value_or(NAN);
  }
  const auto measured = member.figures.find(step);
  if (measured == member.figures.end()) {
    return std::nullopt;
  }
  const auto value = std::ranges::find(measured->second, name, &Entries<double>::value_type::first);
  return value != measured->second.end() ? value->second : NAN;
}

// A finished run of an earlier command has no rungs.
std::optional<Standing> standing_at(const Group& group, std::size_t rung,
                                    const std::string& metric) {
  Standing standing{rung};
  std::vector<double> values;
  for (const Member& member : group.members) {
    if (!member.trial.rungs.empty()) {
      const Index step = member.trial.rungs.at(rung);
      const std::optional<double> value = figure_at_rung(member, step, metric);
      if (!value) {
        return std::nullopt;
      }
      values.push_back(*value);
      standing.step = std::max(standing.step, step);
    }
  }
  standing.value = SampleSummary::of(values).mean;
  return standing;
}

Halving halve(std::vector<Group>& groups, const std::string& metric) {
  Halving halving;
  std::size_t rungs = 0;
  for (Group& group : groups) {
    if (const std::size_t own = group.members.front().trial.rungs.size(); own > 0) {
      halving.field.push_back(&group);
      rungs = own;
    }
  }
  const bool higher = rungs > 0 && prefers_higher(groups, metric);
  for (; halving.rung < rungs; ++halving.rung) {
    bool is_decided = true;
    for (Group* group : halving.field) {
      const std::optional<Standing> standing = standing_at(*group, halving.rung, metric);
      group->standing = standing ? standing : group->standing;
      is_decided = is_decided && standing;
    }
    if (!is_decided) {
      break;
    }
    std::ranges::stable_sort(
        halving.field, {}, [higher](const Group* group) { return group->standing->order(higher); });
    const std::size_t kept = survivors_of(halving.field.size());
    for (Group* group : std::span(halving.field).subspan(kept)) {
      mark_dropped(*group);
    }
    halving.field.resize(kept);
    std::ranges::sort(halving.field);
  }
  for (Group* group : halving.field) {
    mark_paused(*group);
  }
  return halving;
}

}  // namespace netkiln
