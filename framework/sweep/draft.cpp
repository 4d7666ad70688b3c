#include "sweep/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "support/messages.hpp"
#include "sweep/settings.hpp"
#include "sweep/sweep_json.hpp"
#include "sweep/trial_names.hpp"

namespace netkiln {
namespace {

/// Each is named by its fingerprint alone.
void repeat_over_seeds(SweepDraft& draft, Index seeds) {
  std::set<std::string> fingerprints;
  for (std::size_t position = 0; position < draft.settings.size(); ++position) {
    const CheckedSetting& setting = draft.settings[position];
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
        draft.asked.push_back({std::move(name), parameters, seed, setting.fold, setting.steps});
        draft.setting_of.push_back(position);
      }
    }
  }
}

/// Such a variant would be missing from the table, and is more likely a slip than meant.
void refuse_repeated_variants(const SweepDraft& draft) {
  std::set<std::string> with_trials;
  for (const Trial& trial : draft.asked) {
    with_trials.insert(value_text(trial.parameters.find(variant_key)));
  }
  for (const CheckedSetting& each : draft.settings) {
    if (const std::string name = value_text(each.setting.find(variant_key));
        !with_trials.contains(name)) {
      const auto first = std::ranges::find(draft.settings, each.hash, &CheckedSetting::hash);
      throw InputError(
          fmt::format("the variants {} and {} are the same experiment",
                      in_quotes(value_text(first->setting.find(variant_key))), in_quotes(name)),
          "make them differ, or remove one");
    }
  }
}

SweepDraft draft_trials(const SweepDesign& design, const SweepFolder& folder,
                        SettingChecker& checker) {
  SweepDraft draft{checker.check(design.settings, design.seeds)};
  repeat_over_seeds(draft, design.seeds);
  refuse_repeated_variants(draft);
  name_trials(draft.asked, folder, checker);
  draft.earlier = earlier_trials(folder, draft.asked, checker);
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

}  // namespace

std::vector<Trial> SweepDraft::trials() const {
  std::vector<Trial> all = asked;
  all.insert(all.end(), earlier.trials.begin(), earlier.trials.end());
  return all;
}

std::vector<std::string> SweepDraft::differences() const {
  std::vector<Value> yardsticks = earlier.yardsticks;
  for (const CheckedSetting& setting : settings) {
    yardsticks.push_back(yardstick_of(setting.tree));
  }
  std::vector<std::string> keys = differing_keys(yardsticks);
  if (predict_other_tokens(yardsticks)) {
    keys.emplace_back(predicted_tokens_key);
  }
  return keys;
}

SweepDraft draft_sweep(const SweepDesign& design, const SweepFolder& folder,
                       SettingChecker& checker) {
  std::optional<SweepDraft> older = draft_beside_older_runs(design, folder, checker);
  return older ? std::move(*older) : draft_trials(design, folder, checker);
}

}  // namespace netkiln
