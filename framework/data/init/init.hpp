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
  std::string out;
  std::vector<std::string> settings;
  /// Those that add datasets.
  std::vector<std::string> plugins;
};

/// Looks at the data, and writes a commented experiment for it. Never overwrites a file. Without
/// `out`, it returns the text.
std::string init_experiment(const InitRequest& request);

}  // namespace netkiln
