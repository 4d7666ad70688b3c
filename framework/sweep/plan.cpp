#include "sweep/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "archive/kept_data.hpp"
#include "archive/layout.hpp"
#include "config/vars.hpp"
#include "config/yaml.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "sweep/draft.hpp"
#include "sweep/halving.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

std::string metric_for(const SweepDesign& design, const std::vector<CheckedSetting>& settings,
                       const std::vector<std::string>& differences) {
  std::vector<std::string> shared = settings.front().metrics;
  for (const CheckedSetting& setting : settings) {
    std::erase_if(shared,
                  [&](auto& metric) { return std::ranges::count(setting.metrics, metric) == 0; });
  }
  std::string metric = ranking_metric(design.metric.text, shared, differences, design.metric.place);
  if (differ_in_tokens(differences) && (design.halving || design.refit)) {
    throw InputError(tokens_differ,
                     "halving and a refit need a ranking: sweep each kind of tokens by itself");
  }
  // A sweep over data sets is of use without a ranking.
  std::vector<std::string> beside_data = differences;
  std::erase_if(beside_data, [](const std::string& key) { return key.starts_with("dataset."); });
  const bool needs_metric =
      design.halving || design.refit || !is_measured_alike("loss", beside_data);
  if (metric.empty() && needs_metric && !differ_in_tokens(differences) &&
      std::ranges::any_of(shared, is_validation_metric)) {
    throw InputError(
        "the settings differ in their loss or data, and have no other metric to be ranked by",
        "add one to the experiment, such as metrics=accuracy or metrics=rmse");
  }
  return metric;
}

void warn_of_draft(const SweepDraft& draft, Index seeds, const SweepFolder& folder) {
  if (const Index repeats = std::ssize(draft.settings) * seeds - std::ssize(draft.asked);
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

void replace_path(Value& tree, const fs::path& before, const fs::path& after) {
  tree.text = tree.text == before ? after.string() : tree.text;
  for (Value& item : tree.items) {
    replace_path(item, before, after);
  }
}

/// Each copy lies where `pack --with-data` could put it, so the runs find it after a move.
void keep_passing_data(const SweepRequest& request, const SweepFolder& folder, SweepDesign& design,
                       std::span<CheckedSetting> settings) {
  for (const fs::path& file : request.passing_data) {
    const Provenance provenance{.data = {{"", file, sha256_of_path(file)}}};
    const fs::path copy = fs::canonical(folder.path) / shared_data_paths(provenance, 0)[1];
    write_copy(file, copy);
    replace_path(design.base, file, copy);
    for (CheckedSetting& setting : settings) {
      replace_path(setting.tree, file, copy);
    }
  }
}

void require_validation(const SweepDesign& design, const SweepDraft& draft,
                        const std::string& metric) {
  const bool validates = std::ranges::all_of(draft.settings, [](const CheckedSetting& setting) {
    return std::ranges::any_of(setting.metrics, is_validation_metric);
  });
  if ((design.halving || design.refit) && !validates) {
    throw InputError(design.halving ? "halving needs a validation split to judge the settings by"
                                    : "a refit adds the validation rows, and there are none",
                     "split.validation=0.2 or --folds 5 makes one");
  }
  if (design.halving && !is_validation_metric(metric)) {
    throw InputError("halving cannot go by " + metric, "rank by a metric of the validation split",
                     design.metric.place);
  }
}

void add_rungs(std::vector<Trial>& trials) {
  std::set<std::string> settings;
  for (const Trial& trial : trials) {
    settings.insert(to_flow_yaml(trial.parameters));
  }
  for (Trial& trial : trials) {
    trial.rungs = halving_rungs(trial.steps, settings.size());
  }
  if (trials.front().rungs.empty()) {
    warn("halving keeps two settings to the end, so it has none to drop here");
  }
}

void prepare_trial(SweepPlan& plan, const Trial& trial, const CheckedSetting& setting) {
  const Member member = open_trial(plan.folder, trial);
  if (member.altered()) {
    throw InputError(member.path.string() + " was resumed to another length than this sweep's",
                     "move it out of the sweep's folder, and the sweep will train it again");
  }
  if (setting.change_of_reading && (!member.finished() || round_count(plan.record) > 1)) {
    throw InputError("new runs could not be compared with those of an earlier release in " +
                         plan.folder.path.string() + ": " + *setting.change_of_reading,
                     "give --out a new folder; 'compare' and 'predict' still work with this one");
  }
  Value tree = setting.tree;
  const std::string text = to_yaml(as_written(tree.set("seed", Value::of_integer(trial.seed))));
  const fs::path file = plan.folder.experiment(trial.name);
  if (!fs::exists(file) || read_file(file) != text) {
    write_file(file, text);
  }
  fs::remove(plan.folder.error(trial.name));
  plan.memory_bytes = std::max(plan.memory_bytes, setting.memory_bytes);
}

}  // namespace

bool SweepPlan::next_round() {
  const std::size_t last = round.number;
  round = current_round(folder, record);
  return !round.due.empty() && round.number > last;
}

SweepPlan plan_sweep(const SweepRequest& request, const std::string& out,
                     const std::vector<std::string>& command) {
  SweepDesign design = design_sweep(request);
  const Value* name = design.base.find("name");
  const bool named_by_sweep = design.settings[0].find("name") != nullptr || name == nullptr;
  const std::string title = named_by_sweep ? fs::path(request.file).stem().string() : name->text;
  SweepPlan plan{{out.empty() ? fs::path("results") / title / "sweep" : fs::path(out)}};
  // A new folder is made only once the settings have passed.
  if (std::error_code absent; fs::exists(plan.folder.claim(), absent)) {
    plan.lock = claim_sweep_folder(plan.folder);
    keep_passing_data(request, plan.folder, design, {});
  }
  SettingChecker checker(design, request.loading);
  SweepDraft draft = draft_sweep(design, plan.folder, checker);
  const std::vector<std::string> differences = draft.differences();
  const std::string metric = metric_for(design, draft.settings, differences);
  require_validation(design, draft, metric);
  if (!plan.lock) {
    plan.lock = claim_sweep_folder(plan.folder);
    keep_passing_data(request, plan.folder, design, draft.settings);
  }
  if (design.halving) {
    add_rungs(draft.asked);
  }
  plan.record = {title,          metric,      command,     fs::absolute(request.file),
                 draft.trials(), differences, design.refit};
  warn_of_draft(draft, design.seeds, plan.folder);
  if (differ_in_tokens(differences)) {
    warn(fmt::format("{}; they will not be ranked", tokens_differ));
  } else if (metric.empty() && !differing_keys(plan.record.trials).empty()) {
    warn(
        "without a validation split, the settings will not be ranked; split.validation=0.2 or "
        "--folds 5 makes one");
  }
  for (std::size_t index = 0; index < draft.asked.size(); ++index) {
    prepare_trial(plan, draft.asked[index], draft.settings[draft.setting_of[index]]);
  }
  fs::remove(plan.folder.error(refit_task));
  plan.keys = write_sweep(plan.folder, &plan.record).keys;
  plan.round = current_round(plan.folder, plan.record);
  return plan;
}

}  // namespace netkiln
