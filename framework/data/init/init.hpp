#pragma once

#include <optional>
#include <string>
#include <vector>

namespace netkiln {

struct InitRequest {
  std::string data;
  std::vector<std::string> targets;
  std::string test;
  /// `classes`, `numbers`, `language`, `tags`, `forecast`, or empty to infer it.
  std::string task;
  std::optional<int> horizon;
  /// Empty for standard output.
  std::string out;
  std::vector<std::string> settings;
  /// Those that add datasets.
  std::vector<std::string> plugins;
};

/// Looks at the data, and writes a commented experiment for it. Never overwrites a file.
void init_experiment(const InitRequest& request);

}  // namespace netkiln
