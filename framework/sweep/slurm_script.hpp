#pragma once

#include <span>
#include <string>
#include <vector>

#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// Lines that let a task find what the submitter found, also where no environment is passed on.
/// They leave out the variables that an `--export` among sbatch's `arguments` sets.
std::string exports_for_task(const std::vector<std::string>& arguments);

/// A batch script whose task n trains the nth of `names`. It holds absolute paths, and those lines.
std::string batch_script(const SweepFolder& folder, std::span<const std::string> names,
                         const std::vector<std::string>& arguments);

/// The names in such a script.
std::vector<std::string> names_in_script(const std::string& script);

/// sbatch's `--output` for one file, and for tasks' logs in a folder, whatever characters they
/// have.
std::string literal_pattern(std::string path);
std::string log_pattern(const std::filesystem::path& folder);

}  // namespace netkiln
