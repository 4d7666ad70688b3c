#include "sweep/study.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "archive/best_run.hpp"
#include "config/yaml.hpp"
#include "support/dotted_names.hpp"
#include "support/files.hpp"
#include "sweep/halving.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

Member open_member(const SweepFolder& folder, const Trial& trial,
                   const std::filesystem::path& run) {
  const StoredFolder stored = folder.stored(run);
  Member member{stored.path};
  try {
    if (is_run_folder(run)) {
      member = Member::of_run(stored);
    }
    if (member.run && trial.steps != 0 && member.run->info().planned_steps != trial.steps) {
      member.run.reset();
      member.status = "altered";
    } else if (!member.finished() && std::filesystem::exists(folder.error(trial.name))) {
      member.status = "failed";
      member.error = read_file(folder.error(trial.name));
    }
  } catch (const InputError& damage) {
    member.status = "failed";
    member.error = damage.diagnostics().front().message;
  }
  member.trial = trial;
  member.experiment = folder.stored(folder.experiment(trial.name));
  return member;
}

/// One that an earlier command made still counts while its run is the best.
std::optional<Member> refit_of(const SweepFolder& folder, const SweepRecord& record,
                               const Study& study) {
  const Member* best = study.best_member();
  if (best == nullptr || study.unsettled() > 0) {
    return std::nullopt;
  }
  Member refit =
      open_member(folder, {refit_task, best->trial.parameters, best->trial.seed, best->trial.fold},
                  folder.refit(best->trial.name));
  refit.trial.steps = best->run->info().saved_step.value_or(0);
  return record.refit || refit.completed() ? std::optional(refit) : std::nullopt;
}

}  // namespace

Member Member::of_run(const StoredFolder& stored) {
  Member member{stored.path, Run(stored)};
  member.status = status_name(member.run->info().status);
  member.error = member.run->info().error;
  return member;
}

std::string Member::label() const {
  return "seed " + std::to_string(trial.seed) +
         (trial.fold ? ", fold " + std::to_string(*trial.fold) : "");
}

std::tuple<Index, bool, double> Standing::order(bool higher_is_better) const {
  return {-static_cast<Index>(rung), std::isnan(value),
          std::isnan(value) ? 0 : (higher_is_better ? -value : value)};
}

bool Group::dropped() const { return std::ranges::any_of(members, &Member::dropped); }

const std::map<std::string, SampleSummary>& Group::baseline_named(const std::string& name) const {
  static const std::map<std::string, SampleSummary> none;
  const auto guess = guesses.find(name);
  return name == "baseline" ? baseline : (guess != guesses.end() ? guess->second : none);
}

bool Group::tied() const { return !is_outclassed && p_value && *p_value >= significance_level; }

Index Group::completed() const { return std::ranges::count_if(members, &Member::completed); }

std::map<std::string, Index> Group::statuses() const {
  std::map<std::string, Index> counts;
  for (const Member& member : members) {
    ++counts[member.status];
  }
  return counts;
}

const Member* Study::best_member() const {
  const auto merit = [this](const Member& member) {
    return member.completed() ? run_merit(member.run->info(), metric)
                              : std::tuple(false, false, 0.0);
  };
  const Member& best = *std::ranges::max_element(groups.front().members, {}, merit);
  return best.completed() && !groups.front().dropped() ? &best : nullptr;
}

std::vector<std::string> Study::baseline_names() const {
  std::set<std::string> names{"baseline"};
  for (const Group& group : groups) {
    for (const auto& guess : group.guesses) {
      names.insert(guess.first);
    }
  }
  return {names.begin(), names.end()};
}

Index Study::unsettled() const {
  Index count = refit && !refit->finished() ? 1 : 0;
  for (const Group& group : groups) {
    count += std::ranges::count_if(
        group.members, [](const Member& member) { return !is_final_status(member.status); });
  }
  return count;
}

bool Study::varies(const std::string& section) const {
  return std::ranges::any_of(differences,
                             [&section](const std::string& key) { return lies_in(key, section); });
}

bool Study::measures_alike(const std::string& figure) const {
  return is_measured_alike(figure, differences);
}

Member open_trial(const SweepFolder& folder, const Trial& trial) {
  Member member = open_member(folder, trial, folder.run(trial.name));
  if (!trial.rungs.empty()) {
    member.figures = read_rung_figures(folder, trial.name);
  }
  return member;
}

Member open_task(const SweepFolder& folder, const SweepRecord& record, const Trial& trial) {
  if (trial.name != refit_task) {
    return open_trial(folder, trial);
  }
  std::optional<Member> refit = study_of_sweep(folder, record).refit;
  if (!refit) {
    throw InputError("the sweep has no best run to refit yet", "give the sweep's command again");
  }
  return std::move(*refit);
}

std::vector<Group> groups_of_sweep(const SweepFolder& folder, const SweepRecord& record) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> positions;
  for (const Trial& trial : record.trials) {
    const auto [entry, added] =
        positions.try_emplace(to_flow_yaml(trial.parameters), groups.size());
    if (added) {
      groups.push_back({trial.parameters, {}, groups.size()});
    }
    groups[entry->second].members.push_back(open_trial(folder, trial));
  }
  return groups;
}

Study study_of_sweep(const SweepFolder& folder, const SweepRecord& record) {
  Study study{.name = record.name,
              .groups = groups_of_sweep(folder, record),
              .keys = differing_keys(record.trials),
              .differences = record.differences,
              .folder = folder.archive ? folder.archive->path : folder.path,
              .sweep_metric = record.metric};
  halve(study.groups, record.metric);
  summarize(study);
  rank(study, record.metric);
  study.refit = refit_of(folder, record, study);
  return study;
}

}  // namespace netkiln
