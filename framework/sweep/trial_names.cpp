#include "sweep/trial_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sweep/settings.hpp"
#include "sweep/study.hpp"

namespace netkiln {
namespace {

/// By fingerprint.
std::map<std::string, std::string> known_names(const std::vector<Trial>& trials,
                                               const SweepFolder& folder, SettingChecker& checker) {
  std::set<std::string> missing;
  for (const Trial& trial : trials) {
    missing.insert(trial.name);
  }
  std::map<std::string, std::string> known;
  std::vector<std::string> others;
  for (const std::string& name : folder.run_names()) {
    if (missing.erase(fingerprint_in(name)) > 0) {
      known[fingerprint_in(name)] = name;
    } else {
      others.push_back(name);
    }
  }
  // A release that adds an option changes every fingerprint, so a name may hold an outdated one.
  for (std::size_t i = 0; i < others.size() && !missing.empty(); ++i) {
    const Member member = open_trial(folder, {others[i], {}});
    if (const std::string today = member.run ? checker.fingerprint_of(*member.run) : "";
        missing.erase(today) > 0) {
      known[today] = others[i];
    }
  }
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder.trials(), absent)) {
    if (const std::string name = entry.path().stem();
        entry.path().extension() == ".yaml" && is_trial_name(name)) {
      known.try_emplace(fingerprint_in(name), name);
    }
  }
  return known;
}

}  // namespace

void name_trials(std::vector<Trial>& trials, const SweepFolder& folder, SettingChecker& checker) {
  constexpr std::size_t longest_setting = 80;
  std::map<std::string, std::string> known = known_names(trials, folder, checker);
  const std::vector<std::string> keys = differing_keys(trials);
  for (Trial& trial : trials) {
    std::string setting = setting_text(trial.parameters, keys).substr(0, longest_setting);
    std::erase(setting, ',');
    std::ranges::replace(setting, '=', '-');
    // Commands would take it for an option, or hide it.
    if (setting.starts_with('-') || setting.starts_with('.')) {
      setting.insert(0, "_");
    }
    const std::string fresh =
        fmt::format("{}{}seed-{}_{}{}", safe_name(setting), setting.empty() ? "" : "_", trial.seed,
                    trial.fold ? fmt::format("fold-{}_", *trial.fold) : "", trial.name);
    trial.name = known.try_emplace(trial.name, fresh).first->second;
  }
}

}  // namespace netkiln
