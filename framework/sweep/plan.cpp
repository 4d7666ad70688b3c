#include "sweep/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "config/yaml.hpp"
#include "support/files.hpp"
#include "sweep/earlier.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"
#include "sweep/sweep_json.hpp"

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
  if (const Index repeats = std::ssize(settings) * seeds - std::ssize(asked.trials); repeats > 0) {
    warn(fmt::format("{} of the runs asked for would repeat another, and will not be made",
                     repeats));
  }
  return asked;
}

/// A trial keeps the name that it has in the folder, whatever was swept when it got it.
void name_trials(std::vector<Trial>& trials, const SweepFolder& folder) {
  constexpr std::size_t longest_setting = 80;
  std::map<std::string, std::string> known;
  for (const fs::path& place : {folder.runs(), folder.trials()}) {
    for (const fs::directory_entry& found : fs::directory_iterator(place)) {
      const fs::path& entry = found.path();
      const std::string name = entry.extension() == ".yaml" ? entry.stem() : entry.filename();
      if (name == safe_name(name) && !name.starts_with('.')) {
        known.try_emplace(fingerprint_in(name), name);
      }
    }
  }
  const std::vector<std::string> keys = differing_keys(trials);
  for (Trial& trial : trials) {
    std::string setting = setting_text(trial.parameters, keys).substr(0, longest_setting);
    std::erase(setting, ',');
    std::ranges::replace(setting, '=', '-');
    const std::string fresh =
        fmt::format("{}{}seed-{}_{}{}", safe_name(setting), setting.empty() ? "" : "_", trial.seed,
                    trial.fold ? fmt::format("fold-{}_", *trial.fold) : "", trial.name);
    trial.name = known.try_emplace(trial.name, fresh).first->second;
  }
}

std::string sweep_metric(const Value& requested, const std::vector<CheckedSetting>& settings,
                         bool losses_differ) {
  std::vector<std::string> shared = settings.front().metrics;
  for (const CheckedSetting& setting : settings) {
    std::erase_if(shared,
                  [&](auto& metric) { return std::ranges::count(setting.metrics, metric) == 0; });
  }
  std::string metric = ranking_metric(requested.text, shared, losses_differ, requested.place);
  if (metric.empty() && std::ranges::any_of(shared, is_validation_metric)) {
    throw InputError("the settings differ in their loss, and have no other metric to be ranked by",
                     "add one to the experiment, such as metrics=accuracy or metrics=rmse");
  }
  return metric;
}

bool has_several_losses(const std::vector<Trial>& trials) {
  return std::ranges::any_of(differing_keys(trials),
                             [](const std::string& key) { return is_in_section(key, "loss"); });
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
  SettingChecker checker(design.base, request.loading);
  const std::vector<CheckedSetting> settings = checker.check(design.settings, design.seeds);
  AskedTrials asked = repeat_over_seeds(settings, design.seeds);
  const bool losses_differ = has_several_losses(asked.trials);

  const Value* name = design.base.find("name");
  const bool named_by_sweep = settings[0].setting.find("name") != nullptr || name == nullptr;
  SweepRecord record{named_by_sweep ? fs::path(request.file).stem().string() : name->text,
                     sweep_metric(design.metric, settings, losses_differ), command,
                     fs::absolute(request.file)};
  SweepPlan plan{{out.empty() ? fs::path("results") / record.name / "sweep" : fs::path(out)}};
  plan.lock = claim_sweep_folder(plan.folder);
  name_trials(asked.trials, plan.folder);
  record.trials = earlier_trials(plan.folder, asked.trials, checker);
  record.trials.insert(record.trials.begin(), asked.trials.begin(), asked.trials.end());
  if (!losses_differ && has_several_losses(record.trials)) {
    record.metric = sweep_metric(design.metric, settings, true);
  }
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
