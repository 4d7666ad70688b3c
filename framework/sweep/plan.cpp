#include "sweep/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "archive/layout.hpp"
#include "config/yaml.hpp"
#include "support/files.hpp"
#include "sweep/earlier.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"
#include "sweep/sweep_json.hpp"
#include "sweep/trial_names.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

/// Trials, each beside the setting that it repeats.
struct AskedTrials {
  std::vector<Trial> trials;
  std::vector<const CheckedSetting*> settings;
};

/// Each is named by its fingerprint alone.
AskedTrials repeat_over_seeds(const std::vector<CheckedSetting>& settings, Index seeds) {
  AskedTrials asked;
  std::set<std::string> fingerprints;
  for (const CheckedSetting& setting : settings) {
    Value parameters = typed_value(setting.setting);
    parameters.erase("seed");
    parameters.erase("split.fold");
    const Value& first_seed = *setting.tree.find("seed");
    if (first_seed.integer() > std::numeric_limits<Index>::max() - seeds) {
      throw InputError("this seed is too large to count on from", "use a smaller one",
                       first_seed.place);
    }
    for (Index seed = first_seed.integer(); seed < first_seed.integer() + seeds; ++seed) {
      if (std::string name = trial_fingerprint(setting.hash, seed);
          fingerprints.insert(name).second) {
        asked.trials.push_back({std::move(name), parameters, seed, setting.fold, setting.steps});
        asked.settings.push_back(&setting);
      }
    }
  }
  return asked;
}

/// All the trials of a sweep, before anything is written.
struct SweepDraft {
  std::vector<CheckedSetting> settings;
  AskedTrials asked = {};
  EarlierTrials earlier = {};

  std::vector<Trial> trials() const {
    std::vector<Trial> all = asked.trials;
    all.insert(all.end(), earlier.trials.begin(), earlier.trials.end());
    return all;
  }

  std::vector<std::string> differences() const {
    std::vector<Value> yardsticks = earlier.yardsticks;
    for (const CheckedSetting& setting : settings) {
      yardsticks.push_back(yardstick_of(setting.tree));
    }
    return differing_keys(yardsticks);
  }
};

SweepDraft draft_trials(const SweepDesign& design, const SweepFolder& folder,
                        SettingChecker& checker) {
  SweepDraft draft{checker.check(design.settings, design.seeds)};
  draft.asked = repeat_over_seeds(draft.settings, design.seeds);
  name_trials(draft.asked.trials, folder, checker);
  draft.earlier = earlier_trials(folder, draft.asked.trials, checker);
  return draft;
}

/// Empty unless the folder has a run of an earlier format that this experiment still describes.
std::optional<SweepDraft> draft_beside_older_runs(const SweepDesign& design,
                                                  const SweepFolder& folder,
                                                  SettingChecker& checker) {
  OlderRuns older(folder);
  if (older.empty()) {
    return std::nullopt;
  }
  checker.follow(std::move(older));
  std::optional<SweepDraft> draft;
  try {
    draft = draft_trials(design, folder, checker);
  } catch (const InputError&) {
    // If the mistake is not the migration's, it comes up again without that.
    draft.reset();
  }
  const auto is_older = [&folder](const Trial& trial) {
    const Member member = open_trial(folder, {trial.name, {}});
    return member.run && member.run->info().format < run_format;
  };
  if (draft && std::ranges::any_of(draft->trials(), is_older)) {
    note("an earlier release began this sweep, so all its runs keep that one's split and encoding");
    return draft;
  }
  checker.follow({});
  return std::nullopt;
}

std::string sweep_metric(const Value& requested, const std::vector<CheckedSetting>& settings,
                         const std::vector<std::string>& differences) {
  std::vector<std::string> shared = settings.front().metrics;
  for (const CheckedSetting& setting : settings) {
    std::erase_if(shared,
                  [&](auto& metric) { return std::ranges::count(setting.metrics, metric) == 0; });
  }
  std::string metric = ranking_metric(requested.text, shared, differences, requested.place);
  if (metric.empty() && std::ranges::any_of(shared, is_validation_metric)) {
    throw InputError("the settings differ in their loss, and have no other metric to be ranked by",
                     "add one to the experiment, such as metrics=accuracy or metrics=rmse");
  }
  return metric;
}

void warn_of_draft(const SweepDraft& draft, Index seeds, const SweepFolder& folder) {
  if (const Index repeats = std::ssize(draft.settings) * seeds - std::ssize(draft.asked.trials);
      repeats > 0) {
    warn(fmt::format("{} of the runs asked for would repeat another, and will not be made",
                     repeats));
  }
  if (draft.earlier.left_out > 0) {
    warn(
        fmt::format("the experiment or its data has changed since {} of this folder's runs; "
                    "they are not reused, and stay in {}",
                    draft.earlier.left_out, folder.runs().string()));
  }
}

FileLock claim_sweep_folder(const SweepFolder& folder) {
  if (fs::exists(folder.path) && !fs::exists(folder.claim()) && !fs::exists(folder.record()) &&
      (!fs::is_directory(folder.path) || !visible_files(folder.path).empty())) {
    throw InputError(folder.path.string() + " already exists, and is not a sweep's folder",
                     "give --out a new or empty folder");
  }
  if (std::error_code failure; !fs::create_directories(folder.trials(), failure) && failure) {
    throw InputError("cannot make " + folder.path.string() + ": " + failure.message(),
                     "give --out another folder");
  }
  std::optional<FileLock> lock = FileLock::try_for(folder.claim());
  if (!lock) {
    throw InputError("another sweep is working in " + folder.path.string(),
                     "wait for it to end, or give --out another folder");
  }
  fs::create_directories(folder.runs());
  return std::move(*lock);
}

void make_due(SweepPlan& plan, const Trial& trial, const CheckedSetting& setting) {
  const Member member = open_trial(plan.folder, trial);
  if (member.altered()) {
    throw InputError(member.path.string() + " was resumed to another length than this sweep's",
                     "move it out of the sweep's folder, and the sweep will train it again");
  }
  if (member.finished()) {
    return;
  }
  if (setting.change_of_reading) {
    throw InputError("new runs could not be compared with those of an earlier release in " +
                         plan.folder.path.string() + ": " + *setting.change_of_reading,
                     "give --out a new folder; 'compare' and 'predict' still work with this one");
  }
  Value tree = setting.tree;
  const std::string text = to_yaml(tree.set("seed", Value::of_integer(trial.seed)));
  const fs::path file = plan.folder.experiment(trial.name);
  if (!fs::exists(file) || read_file(file) != text) {
    write_file(file, text);
  }
  fs::remove(plan.folder.error(trial.name));
  plan.due.push_back(trial);
  plan.memory_bytes = std::max(plan.memory_bytes, setting.memory_bytes);
}

}  // namespace

SweepPlan plan_sweep(const SweepRequest& request, const std::string& out,
                     const std::vector<std::string>& command) {
  const SweepDesign design = design_sweep(request);
  const Value* name = design.base.find("name");
  const bool named_by_sweep = design.settings[0].find("name") != nullptr || name == nullptr;
  SweepRecord record{named_by_sweep ? fs::path(request.file).stem().string() : name->text, "",
                     command, fs::absolute(request.file)};
  SweepPlan plan{{out.empty() ? fs::path("results") / record.name / "sweep" : fs::path(out)}};
  // A new folder is made only once the settings have passed.
  if (std::error_code absent; fs::exists(plan.folder.claim(), absent)) {
    plan.lock = claim_sweep_folder(plan.folder);
  }
  SettingChecker checker(design.base, request.loading);
  std::optional<SweepDraft> older = draft_beside_older_runs(design, plan.folder, checker);
  const SweepDraft draft = older ? std::move(*older) : draft_trials(design, plan.folder, checker);
  record.trials = draft.trials();
  record.differences = draft.differences();
  record.metric = sweep_metric(design.metric, draft.settings, record.differences);
  if (!plan.lock) {
    plan.lock = claim_sweep_folder(plan.folder);
  }
  warn_of_draft(draft, design.seeds, plan.folder);
  const AskedTrials& asked = draft.asked;
  if (record.metric.empty() && !differing_keys(record.trials).empty()) {
    warn(
        "without a validation split, the settings will not be ranked; split.validation=0.2 or "
        "--folds 5 makes one");
  }
  for (std::size_t index = 0; index < asked.trials.size(); ++index) {
    make_due(plan, asked.trials[index], *asked.settings[index]);
  }
  plan.keys = write_sweep(plan.folder, &record).keys;
  plan.record = std::move(record);
  return plan;
}

}  // namespace netkiln
