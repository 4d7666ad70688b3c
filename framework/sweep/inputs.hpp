#pragma once

#include <map>
#include <optional>
#include <string>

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

 private:
  void replace_paths(Value& tree);

  std::string key_;
  std::optional<PreparedData> data_;
  std::map<std::string, std::string> file_hashes_;
};

/// What a trial's name ends with.
std::string trial_fingerprint(const std::string& setting_hash, Index seed);
std::string fingerprint_in(const std::string& trial_name);

}  // namespace netkiln
