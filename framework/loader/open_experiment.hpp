#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/experiment.hpp"

namespace netkiln {

struct LoadOptions {
  /// Load plugins that arrive inside a run even if this user has never run them.
  bool trust_plugins = false;
};

/// Loads the tree's plugins into a registry with the built-ins, and checks the tree against it.
Experiment open_experiment(const Value& tree, const LoadOptions& options = {});
Experiment open_experiment(const std::filesystem::path& file,
                           const std::vector<std::string>& overrides,
                           const LoadOptions& options = {});

}  // namespace netkiln
