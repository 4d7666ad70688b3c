#include "sweep/earlier.hpp"

#include <algorithm>

#include "config/yaml.hpp"
#include "sweep/settings.hpp"
#include "sweep/study.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

/// The trial's values in the order of `model`, or nothing unless it has the same keys, and the same
/// values for those that were never swept.
std::optional<Value> aligned_parameters(const Trial& trial, const Value& model,
                                        const std::vector<std::string>& swept) {
  Value aligned = Value::map();
  for (const Value& wanted : model.items) {
    const Value* value = trial.parameters.find(wanted.key);
    if (value == nullptr ||
        (std::ranges::count(swept, wanted.key) == 0 && value_text(value) != value_text(&wanted))) {
      return std::nullopt;
    }
    aligned.items.push_back(*value);
  }
  if (aligned.items.size() != trial.parameters.items.size()) {
    return std::nullopt;
  }
  return aligned;
}

/// As if it had been typed on the command line.
std::string setting_yaml(Value parameters, const std::optional<Index>& fold) {
  if (fold) {
    parameters.set("split.fold", Value::of_integer(*fold));
  }
  return to_flow_yaml(parameters);
}

}  // namespace

EarlierTrials earlier_trials(const SweepFolder& folder, const std::vector<Trial>& asked,
                             SettingChecker& checker) {
  if (std::error_code absent; !std::filesystem::exists(folder.record(), absent)) {
    return {};
  }
  const std::vector<Trial> earlier = read_sweep(folder).trials;
  std::vector<std::string> swept = differing_keys(earlier);
  std::ranges::copy(differing_keys(asked), std::back_inserter(swept));
  std::set<std::string> names;
  for (const Trial& trial : asked) {
    names.insert(trial.name);
  }

  EarlierTrials kept;
  std::map<std::string, std::optional<CheckedSetting>> settings;
  const auto is_current = [&](const Value& parameters, const Trial& trial, const Run& run) {
    const auto [entry, added] = settings.try_emplace(setting_yaml(parameters, trial.fold));
    std::optional<CheckedSetting>& setting = entry->second;
    if (added) {
      setting = checker.check_again(
          parse_yaml({folder.record(), entry->first, std::filesystem::current_path()}));
    }
    const std::string wanted = setting ? trial_fingerprint(setting->hash, trial.seed) : "";
    if (!setting ||
        (wanted != fingerprint_in(trial.name) && wanted != checker.fingerprint_of(run))) {
      return false;
    }
    kept.yardsticks.push_back(yardstick_of(setting->tree));
    return true;
  };
  for (const Trial& trial : earlier) {
    if (names.contains(trial.name)) {
      continue;
    }
    const Member member = open_trial(folder, trial);
    if (!member.finished()) {
      kept.left_out += member.altered() ? 1 : 0;
      continue;
    }
    const std::optional<Value> parameters = aligned_parameters(trial, asked[0].parameters, swept);
    if (parameters && is_current(*parameters, trial, *member.run)) {
      kept.trials.push_back({trial.name, *parameters, trial.seed, trial.fold, trial.steps});
    } else {
      ++kept.left_out;
    }
  }
  return kept;
}

}  // namespace netkiln
