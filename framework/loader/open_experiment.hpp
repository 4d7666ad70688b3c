#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "config/experiment.hpp"

namespace netkiln {

struct LoadOptions {
  /// Load plugins that arrive inside a run even if this user has never run them.
  bool trust_plugins = false;
  /// Each is loaded in place of the plugin whose file has its name, with any ending.
  std::vector<std::string> replacements = {};
  /// Of the model's predictions.
  Precision precision = Precision::f32;
};

/// The built-ins, and the components of these plugin files.
std::shared_ptr<Registry> open_registry(const std::vector<std::string>& plugin_files,
                                        const LoadOptions& options = {});

/// Loads the tree's plugins into a registry with the built-ins, and checks the tree against it.
Experiment open_experiment(const Value& tree, const LoadOptions& options = {});

}  // namespace netkiln
