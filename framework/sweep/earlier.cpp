#include "sweep/earlier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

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

std::vector<Trial> earlier_trials(const SweepFolder& folder, const std::vector<Trial>& asked,
                                  SettingChecker& checker) {
  if (!std::filesystem::exists(folder.record())) {
    return {};
  }
  const std::vector<Trial> earlier = read_sweep(folder).trials;
  std::vector<std::string> swept = differing_keys(earlier);
  std::ranges::copy(differing_keys(asked), std::back_inserter(swept));
  std::set<std::string> names;
  for (const Trial& trial : asked) {
    names.insert(trial.name);
  }

  std::vector<Trial> kept;
  std::map<std::string, std::string> hashes;
  const auto is_current = [&](const Value& parameters, const Trial& trial) {
    const auto [hash, added] = hashes.try_emplace(setting_yaml(parameters, trial.fold));
    if (added) {
      hash->second = checker.current_hash(
          parse_yaml({folder.record(), hash->first, std::filesystem::current_path()}));
    }
    return trial_fingerprint(hash->second, trial.seed) == fingerprint_in(trial.name);
  };
  Index left_out = 0;
  for (const Trial& trial : earlier) {
    if (names.contains(trial.name)) {
      continue;
    }
    if (const Member member = open_trial(folder, trial); !member.finished()) {
      left_out += member.altered() ? 1 : 0;
      continue;
    }
    const std::optional<Value> parameters = aligned_parameters(trial, asked[0].parameters, swept);
    if (parameters && is_current(*parameters, trial)) {
      kept.push_back({trial.name, *parameters, trial.seed, trial.fold, trial.steps});
    } else {
      ++left_out;
    }
  }
  if (left_out > 0) {
    warn(
        fmt::format("the experiment or its data has changed since {} of this folder's runs; "
                    "they are not reused, and stay in {}",
                    left_out, folder.runs().string()));
  }
  return kept;
}

}  // namespace netkiln
