#include <algorithm>
#include <netkiln/host.hpp>
#include <set>

#include "sweep/halving.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"
#include "sweep/study.hpp"
#include "sweep/sweep_json.hpp"
#include "sweep/variants.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

/// The parameters of these groups are all of their settings, after any variant's name.
std::vector<Group> groups_at(const StoredFolder& stored) {
  if (stored.is_sweep()) {
    const SweepFolder folder = SweepFolder::of(stored);
    const SweepRecord record = read_sweep(folder);
    std::vector<Group> groups = groups_of_sweep(folder, record);
    halve(groups, record.metric);
    for (Group& group : groups) {
      Value settings = settings_of(group);
      if (const Value* variant = group.parameters.find(variant_key)) {
        settings.items.insert(settings.items.begin(), *variant);
      }
      group.parameters = std::move(settings);
    }
    return groups;
  }
  if (fs::is_directory(stored.folder) && !is_run_folder(stored.folder)) {
    throw InputError(
        stored.path.string() + " is not a run or a sweep: it has no run.json or sweep.json",
        "to name the runs inside it, write " + (stored.path / "*").string());
  }
  Member member = Member::of_run(stored);
  const Value config = member.run->config();
  if (const Value* seed = config.find("seed")) {
    member.trial.seed = seed->integer();
  }
  const Value* split = config.find("split");
  if (const Value* fold = split != nullptr ? split->find("fold") : nullptr;
      fold != nullptr && !fold->is_null()) {
    member.trial.fold = fold->integer();
  }
  return {{settings_of(*member.run), {member}}};
}

std::vector<Group> merged_groups(const std::vector<StoredFolder>& sources) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> positions;
  // A run that its sweep leaves out as altered still counts when it is named itself.
  std::set<std::pair<fs::path, bool>> seen;
  for (const StoredFolder& source : sources) {
    for (Group& group : groups_at(source)) {
      Value unnamed = group.parameters;
      unnamed.erase(variant_key);
      const std::string setting = setting_key(std::move(unnamed));
      for (Member& member : group.members) {
        if (!seen.emplace(fs::weakly_canonical(member.path), member.altered()).second) {
          continue;
        }
        const auto [entry, added] = positions.try_emplace(setting, groups.size());
        Group& merged = added ? groups.emplace_back(Group{group.parameters, {}, groups.size()})
                              : groups[entry->second];
        if (merged.parameters.find(variant_key) == nullptr) {
          merged.parameters = group.parameters;
        }
        merged.standing = merged.standing ? merged.standing : group.standing;
        merged.members.push_back(std::move(member));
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
             " have the same setting and seed, so the standard deviation is too small; name only "
             "one");
        return;
      }
    }
  }
}

/// The metric of the sweeps among the sources, if they agree on one.
std::string metric_of_sweeps(const std::vector<StoredFolder>& sources) {
  std::set<std::string> metrics;
  for (const StoredFolder& source : sources) {
    if (source.is_sweep()) {
      metrics.insert(read_sweep(SweepFolder::of(source)).metric);
    }
  }
  return metrics.size() == 1 ? *metrics.begin() : "";
}

bool can_rank(const Study& study, const std::string& metric) {
  return std::ranges::count(study.metrics, metric) > 0 && is_measured_by_all(study, metric) &&
         study.measures_alike(metric);
}

/// Where every group is a variant, their names stand for all that only they change.
void prefer_variant_names(Study& study) {
  if (std::ranges::any_of(study.groups, [](const Group& group) {
        return group.parameters.find(variant_key) == nullptr;
      })) {
    return;
  }
  std::erase_if(study.keys, [&study](const std::string& key) {
    std::map<std::string, std::string> values;
    return key != variant_key && std::ranges::all_of(study.groups, [&](const Group& group) {
             const std::string value = value_text(group.parameters.find(key));
             return values.try_emplace(group.parameters.find(variant_key)->text, value)
                        .first->second == value;
           });
  });
}

}  // namespace

Study open_study(const std::vector<std::string>& paths, const std::string& metric) {
  std::vector<StoredFolder> sources(paths.size());
  std::ranges::transform(paths, sources.begin(), StoredFolder::open);
  if (sources.size() == 1 && sources[0].is_sweep()) {
    const SweepFolder folder = SweepFolder::of(sources[0]);
    Study study = study_of_sweep(folder, read_sweep(folder));
    // An earlier version may have recorded a metric that the settings do not measure alike.
    if (!metric.empty() || (study.ranked() && !study.measures_alike(study.metric))) {
      rank(study, ranking_metric(metric, study));
      // By this metric, another run than the refitted one may be the best.
      if (const Member* best = study.best_member();
          study.refit && (best == nullptr || folder.stored(folder.refit(best->trial.name)).path !=
                                                 study.refit->path)) {
        study.refit.reset();
      }
    }
    return study;
  }
  Study study{.groups = merged_groups(sources), .sweep_metric = metric_of_sweeps(sources)};
  warn_of_repeated_seeds(study.groups);
  const Value* name = study.groups.front().parameters.find("name");
  study.name = name != nullptr ? name->text : "";
  std::vector<Value> settings(study.groups.size());
  std::ranges::transform(study.groups, settings.begin(), &Group::parameters);
  study.differences = study.keys = keep_telling_settings(study.groups);
  if (predict_other_tokens(settings)) {
    study.differences.emplace_back(predicted_tokens_key);
  }
  prefer_variant_names(study);
  if (study.varies("name")) {
    study.name = "Comparison";
  }
  summarize(study);
  const bool keeps_metric = metric.empty() && can_rank(study, study.sweep_metric);
  rank(study, ranking_metric(keeps_metric ? study.sweep_metric : metric, study));
  return study;
}

}  // namespace netkiln
