#include "sweep/checked_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/load.hpp"
#include "config/problems.hpp"
#include "config/yaml.hpp"
#include "support/console.hpp"
#include "sweep/settings.hpp"
#include "sweep/space.hpp"
#include "train/setup.hpp"

namespace netkiln {
namespace {

/// Mistakes of many settings. Each is told once, with the first setting that had it.
class SettingProblems {
 public:
  template <class Step>
  bool attempt(const Value& setting, Step step) {
    constexpr int most_failures = 100;
    if (failures_ >= most_failures || problems_.is_full()) {
      return false;
    }
    try {
      step();
      return true;
    } catch (const InputError& error) {
      ++failures_;
      add(error.diagnostics(), setting);
      return false;
    }
  }

  void throw_any() const { problems_.throw_any(); }

 private:
  void add(std::vector<Diagnostic> diagnostics, const Value& setting) {
    std::erase_if(diagnostics,
                  [this](const Diagnostic& each) { return !told_.insert(each.text()).second; });
    if (diagnostics.empty()) {
      return;
    }
    if (!setting.items.empty()) {
      diagnostics.push_back({.message = "with " + value_text(&setting), .severity = "note"});
    }
    problems_.add(InputError(std::move(diagnostics)));
  }

  Problems problems_;
  std::set<std::string> told_;
  int failures_ = 0;
};

std::vector<std::string> rankable_metrics(const Setup& setup) {
  std::vector<std::string> metrics;
  for (const std::string split : {"validation", "validation_unseen", "train"}) {
    if (setup.data.find(split) != nullptr) {
      for (const auto& figure : setup.network.higher_is_better()) {
        metrics.push_back(split + '.' + figure.first);
      }
    }
  }
  return metrics;
}

}  // namespace

Experiment SettingChecker::open(const Value& tree) {
  std::shared_ptr<const Registry>& registry =
      registries_[to_flow_yaml(Value::list(plugin_paths(tree)))];
  Experiment experiment =
      registry ? check_experiment(tree, registry) : open_experiment(tree, loading_);
  registry = experiment.registry;
  if (!experiment.dataset) {
    throw InputError("this experiment has no dataset, so there is nothing to train",
                     "add a 'dataset', or compute with 'netkiln predict FILE --feed'", tree.place);
  }
  return experiment;
}

void SettingChecker::warn_once(const std::string& line) {
  constexpr std::size_t most_warnings = 10;
  if (warned_.size() < most_warnings && warned_.insert(line).second) {
    print_above_bar(line);
  }
}

std::vector<CheckedSetting> SettingChecker::folds_of(const Value& setting) {
  Value tree = base_;
  for (const std::string& dropped : apply_settings(tree, variants_.overrides_of(setting))) {
    warn_once("warning: " + dropped);
  }
  Experiment experiment = open(tree);
  const SplitSection split = experiment.split;
  if (!split.folds || split.fold) {
    return {on_fold(setting, tree, experiment)};
  }
  require_sweep_size(static_cast<double>(*split.folds), "one for each fold");
  std::vector<CheckedSetting> folds;
  for (Index fold = 0; fold < *split.folds; ++fold) {
    experiment.tree.find("split")->set("fold", Value::of_integer(fold));
    tree.find("split")->set("fold", Value::of_integer(fold));
    experiment.split.fold = fold;
    folds.push_back(on_fold(setting, tree, experiment));
  }
  return folds;
}

CheckedSetting SettingChecker::on_fold(const Value& setting, Value written, Experiment experiment) {
  const Run* older = nullptr;
  if (!older_.empty()) {
    inputs_.replace_paths(experiment.tree);
    older = older_.migrate(written, experiment.tree);
    experiment = open(written);
  }
  return {setting, experiment.tree, data_key(experiment), experiment.split.fold, older};
}

void SettingChecker::measure(CheckedSetting& checked) {
  const Experiment experiment = open(checked.tree);
  const Setup setup = set_up(experiment, inputs_.data(experiment));
  for (const Diagnostic& warning : setup.warnings) {
    warn_once(warning.text());
  }
  if (checked.older != nullptr) {
    checked.change_of_reading = change_of_reading(*checked.older, experiment, setup.data);
  }
  checked.hash = inputs_.setting_hash(experiment);
  checked.steps = setup.total_steps;
  checked.memory_bytes = setup.memory_bytes;
  checked.metrics = rankable_metrics(setup);
}

std::vector<CheckedSetting> SettingChecker::check(const std::vector<Value>& settings, Index seeds) {
  SettingProblems problems;
  std::vector<CheckedSetting> checked;
  ProgressBar bar("checking", 2 * std::ssize(settings), "checks");
  for (const Value& setting : settings) {
    std::vector<CheckedSetting> folds;
    problems.attempt(setting, [&] { folds = folds_of(setting); });
    if (folds.size() > 1) {
      require_sweep_size(
          static_cast<double>(settings.size() * folds.size()) * static_cast<double>(seeds),
          fmt::format("{} settings × {} folds × {} seeds", settings.size(), folds.size(), seeds));
    }
    std::ranges::move(folds, std::back_inserter(checked));
    bar.advance();
  }
  problems.throw_any();

  std::ranges::stable_sort(checked, {}, &CheckedSetting::data_key);
  std::set<std::string> bad_data;
  for (std::size_t index = 0; index < checked.size(); ++index) {
    CheckedSetting& each = checked[index];
    const bool first_of_data = index == 0 || each.data_key != checked[index - 1].data_key;
    if (first_of_data && !problems.attempt(each.setting, [&] { inputs_.data(open(each.tree)); })) {
      bad_data.insert(each.data_key);
    }
    if (!bad_data.contains(each.data_key)) {
      problems.attempt(each.setting, [&] { measure(each); });
    }
    bar.set(std::ssize(settings) + static_cast<Index>(index * settings.size() / checked.size()));
  }
  problems.throw_any();
  return checked;
}

std::optional<CheckedSetting> SettingChecker::check_again(const Value& setting) {
  try {
    CheckedSetting checked = folds_of(setting).front();
    checked.hash = inputs_.setting_hash(open(checked.tree));
    return checked;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string SettingChecker::fingerprint_of(const Run& run) {
  for (const auto& entry : registries_) {
    if (std::string found = entry.second ? inputs_.fingerprint_of(run, entry.second) : "";
        !found.empty()) {
      return found;
    }
  }
  return {};
}

}  // namespace netkiln
