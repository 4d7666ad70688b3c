#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "loader/open_experiment.hpp"

namespace netkiln {

struct PluginCheck {
  std::string file;
  /// Each `TYPE.OPTION=VALUE`.
  std::vector<std::string> options;
  /// The shape of each input, as YAML. Without any, usual ones are tried.
  std::vector<std::string> inputs;
  LoadOptions loading;
};

/// Tries every component of a plugin, writes a verdict on each, and returns whether none failed.
/// If none failed but one could not be tried, it throws InputError.
bool check_plugin(const PluginCheck& check, std::ostream& out);

}  // namespace netkiln
