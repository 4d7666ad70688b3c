#pragma once

#include <set>
#include <string>
#include <vector>

#include "sweep/inputs.hpp"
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
  std::string hash = {};
  Index steps = 0;
  double memory_bytes = 0;
  /// What it can be ranked by, such as "validation.loss".
  std::vector<std::string> metrics = {};
};

/// Checks settings of one experiment, with each plugin and each dataset loaded once.
class SettingChecker {
 public:
  SettingChecker(Value base, LoadOptions loading) : base_(std::move(base)), loading_(loading) {}

  /// Those that share their data come together. `seeds` is for the limit on a sweep's size. Prints
  /// each warning once, and throws one InputError with the different mistakes.
  std::vector<CheckedSetting> check(const std::vector<Value>& settings, Index seeds);

  /// The setting's hash as the experiment is now, or empty if it no longer passes.
  std::string current_hash(const Value& setting);

 private:
  Experiment open(const Value& tree);
  std::vector<CheckedSetting> folds_of(const Value& setting);
  void measure(CheckedSetting& checked);
  void warn_once(const std::string& line);

  Value base_;
  LoadOptions loading_;
  TrialInputs inputs_;
  std::map<std::string, std::shared_ptr<const Registry>> registries_;
  std::set<std::string> warned_;
};

}  // namespace netkiln
