#pragma once

#include <span>
#include <string>
#include <vector>

#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// A batch script whose task n trains the nth of `names`. It holds absolute paths, and the
/// variables that a task needs, but for those that an `--export` among `arguments` sets.
std::string batch_script(const SweepFolder& folder, std::span<const std::string> names,
                         const std::vector<std::string>& arguments);

/// The names in such a script.
std::vector<std::string> names_in_script(const std::string& script);

/// sbatch's `--output` for tasks' logs in this folder, whatever characters its path has.
std::string log_pattern(const std::filesystem::path& folder);

}  // namespace netkiln
