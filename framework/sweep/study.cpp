#include "sweep/study.hpp"

#include <algorithm>
#include <netkiln/host.hpp>
#include <set>

#include "config/yaml.hpp"
#include "support/files.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

Member member_of_run(const fs::path& path) {
  Member member{path, Run(path)};
  member.status = status_name(member.run->info().status);
  member.error = member.run->info().error;
  return member;
}

std::vector<Group> groups_of_sweep(const SweepFolder& folder, const SweepRecord& record) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> positions;
  for (const Trial& trial : record.trials) {
    const auto [entry, added] =
        positions.try_emplace(to_flow_yaml(trial.parameters), groups.size());
    if (added) {
      groups.push_back({trial.parameters});
    }
    groups[entry->second].members.push_back(open_trial(folder, trial));
  }
  return groups;
}

/// The parameters of these groups are all of their settings.
std::vector<Group> groups_at(const fs::path& path) {
  const SweepFolder folder{path};
  if (fs::exists(folder.record())) {
    std::vector<Group> groups = groups_of_sweep(folder, read_sweep(folder));
    for (Group& group : groups) {
      group.parameters = settings_of(group);
    }
    return groups;
  }
  if (fs::is_directory(path) && !is_run_folder(path)) {
    throw InputError(path.string() + " is not a run or a sweep: it has no run.json or sweep.json",
                     "to name the runs inside it, write " + (path / "*").string());
  }
  Member member = member_of_run(path);
  const Value config = member.run->config();
  if (const Value* seed = config.find("seed")) {
    member.seed = seed->integer();
  }
  const Value* split = config.find("split");
  if (const Value* fold = split != nullptr ? split->find("fold") : nullptr;
      fold != nullptr && !fold->is_null()) {
    member.fold = fold->integer();
  }
  return {{settings_of(*member.run), {member}}};
}

std::vector<Group> merged_groups(const std::vector<std::string>& paths) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> positions;
  // A run that its sweep leaves out as altered still counts when it is named itself.
  std::set<std::pair<fs::path, bool>> seen;
  for (const std::string& path : paths) {
    for (Group& group : groups_at(path)) {
      const std::string setting = setting_key(group.parameters);
      for (Member& member : group.members) {
        if (!seen.emplace(fs::weakly_canonical(member.path), member.altered()).second) {
          continue;
        }
        const auto [entry, added] = positions.try_emplace(setting, groups.size());
        if (added) {
          groups.push_back({group.parameters});
        }
        groups[entry->second].members.push_back(std::move(member));
      }
    }
  }
  return groups;
}

void warn_of_repeated_seeds(const std::vector<Group>& groups) {
  for (const Group& group : groups) {
    std::map<std::string, fs::path> paths;
    for (const Member& member : group.members) {
      if (member.completed() && !paths.try_emplace(member.label(), member.path).second) {
        warn(paths[member.label()].string() + " and " + member.path.string() +
             " have the same setting and seed, so the deviation is too small; name only one");
        return;
      }
    }
  }
}

/// The metric of the sweeps among the paths, if they agree on one that can rank the whole study.
std::string metric_of_sweeps(const std::vector<std::string>& paths, const Study& study) {
  std::set<std::string> metrics;
  for (const std::string& path : paths) {
    if (const SweepFolder folder{path}; fs::exists(folder.record())) {
      metrics.insert(read_sweep(folder).metric);
    }
  }
  const std::string metric = metrics.size() == 1 ? *metrics.begin() : "";
  const bool measured = std::ranges::all_of(study.groups, [&metric](const Group& group) {
    return group.metrics.empty() || group.metrics.contains(metric);
  });
  const bool usable =
      measured && std::ranges::count(study.metrics, metric) > 0 && study.measures_alike(metric);
  return usable ? metric : "";
}

}  // namespace

std::string Member::label() const {
  return "seed " + std::to_string(seed) + (fold ? ", fold " + std::to_string(*fold) : "");
}

bool Group::tied() const { return p_value && *p_value >= significance_level; }

Index Group::completed() const { return std::ranges::count_if(members, &Member::completed); }

std::map<std::string, Index> Group::statuses() const {
  std::map<std::string, Index> counts;
  for (const Member& member : members) {
    ++counts[member.status];
  }
  return counts;
}

bool Study::varies(const std::string& section) const {
  return std::ranges::any_of(
      differences, [&section](const std::string& key) { return is_in_section(key, section); });
}

bool Study::measures_alike(const std::string& figure) const {
  return is_measured_alike(figure, differences);
}

Member open_trial(const SweepFolder& folder, const Trial& trial) {
  Member member{folder.run(trial.name)};
  try {
    if (is_run_folder(member.path)) {
      member = member_of_run(member.path);
    }
    if (member.run && trial.steps != 0 && member.run->info().planned_steps != trial.steps) {
      member.run.reset();
      member.status = "altered";
    } else if (!member.finished() && fs::exists(folder.error(trial.name))) {
      member.status = "failed";
      member.error = read_file(folder.error(trial.name));
    }
  } catch (const InputError& damage) {
    member.status = "failed";
    member.error = damage.diagnostics().front().message;
  }
  member.seed = trial.seed;
  member.fold = trial.fold;
  return member;
}

Study study_of_sweep(const SweepFolder& folder, const SweepRecord& record) {
  Study study{
      .name = record.name, .groups = groups_of_sweep(folder, record), .folder = folder.path};
  study.keys = differing_keys(record.trials);
  study.differences = record.differences;
  summarize(study);
  rank(study, record.metric);
  return study;
}

Study open_study(const std::vector<std::string>& paths, const std::string& metric) {
  Study study;
  if (const SweepFolder folder{paths.at(0)}; paths.size() == 1 && fs::exists(folder.record())) {
    study = study_of_sweep(folder, read_sweep(folder));
    if (metric.empty()) {
      return study;
    }
  } else {
    study.groups = merged_groups(paths);
    warn_of_repeated_seeds(study.groups);
    const Value* name = study.groups.front().parameters.find("name");
    study.name = name != nullptr ? name->text : "";
    study.differences = study.keys = keep_telling_settings(study.groups);
    if (study.varies("name")) {
      study.name = "Comparison";
    }
    summarize(study);
  }
  rank(study, ranking_metric(metric.empty() ? metric_of_sweeps(paths, study) : metric,
                             study.metrics, study.differences));
  return study;
}

}  // namespace netkiln
