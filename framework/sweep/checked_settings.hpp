#pragma once

#include <set>
#include <string>
#include <vector>

#include "sweep/inputs.hpp"
#include "sweep/older_runs.hpp"
#include "sweep/request.hpp"

namespace netkiln {

/// One setting on one fold, which has passed every check of `run`.
struct CheckedSetting {
  /// As it was asked for.
  Value setting;
  /// The checked experiment.
  Value tree;
  std::string data_key;
  std::optional<Index> fold = {};
  /// A run of an earlier format that reads the data as this does, and why it did not get the same.
  const Run* older = nullptr;
  std::optional<std::string> change_of_reading = {};
  std::string hash = {};
  Index steps = 0;
  double memory_bytes = 0;
  /// What it can be ranked by, such as "validation.loss".
  std::vector<std::string> metrics = {};
};

/// Checks settings of one experiment, with each plugin and each dataset loaded once.
class SettingChecker {
 public:
  SettingChecker(const SweepDesign& design, LoadOptions loading)
      : base_(design.base), variants_(design.variants), loading_(std::move(loading)) {}

  /// Those that share their data come together. `seeds` is for the limit on a sweep's size. Prints
  /// each warning once, and throws one InputError with the different mistakes.
  std::vector<CheckedSetting> check(const std::vector<Value>& settings, Index seeds);

  /// The tree and the hash of a setting on one fold, unless it no longer passes.
  std::optional<CheckedSetting> check_again(const Value& setting);
  /// See TrialInputs. It loads no plugin beside those of the settings.
  std::string fingerprint_of(const Run& run);

  /// From now on every setting is migrated like these.
  void follow(OlderRuns older) { older_ = std::move(older); }

 private:
  Experiment open(const Value& tree);
  std::vector<CheckedSetting> folds_of(const Value& setting);
  CheckedSetting on_fold(const Value& setting, Value written, Experiment experiment);
  void measure(CheckedSetting& checked);
  void warn_once(const std::string& line);

  Value base_;
  Variants variants_;
  LoadOptions loading_;
  TrialInputs inputs_;
  OlderRuns older_;
  std::map<std::string, std::shared_ptr<const Registry>> registries_;
  std::set<std::string> warned_;
};

}  // namespace netkiln
