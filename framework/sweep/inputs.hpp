#pragma once

#include <map>
#include <optional>
#include <string>

#include "archive/run.hpp"
#include "data/prepared_data.hpp"

namespace netkiln {

/// What trials read from files. It keeps the last data, so trials in the order of their `data_key`
/// load each once.
class TrialInputs {
 public:
  /// Throws InputError.
  const PreparedData& data(const Experiment& experiment);

  /// A hash of all that decides a run but its seed: the experiment, and what its files hold rather
  /// than where they are.
  std::string setting_hash(const Experiment& experiment);
  /// What the name of a run would end with if it were trained today, from its migrated experiment
  /// and the hashes that it recorded. Empty if the registry lacks one of its components.
  std::string fingerprint_of(const Run& run, const std::shared_ptr<const Registry>& registry);

  /// In a checked tree, puts the hash of each file in place of its path.
  void replace_paths(Value& tree);

 private:
  std::string tree_hash(const std::string& data_hashes, Value tree);

  std::string key_;
  std::optional<PreparedData> data_;
  std::map<std::string, std::string> file_hashes_;
};

/// A run's experiment with the hash that it recorded for each file in place of its path.
Value with_recorded_hashes(Value tree, const Provenance& provenance);

/// What a trial's name ends with.
std::string trial_fingerprint(const std::string& setting_hash, Index seed);
std::string fingerprint_in(const std::string& trial_name);

}  // namespace netkiln
