#include "sweep/slurm_script.hpp"

#include <fmt/core.h>

#include <sstream>

#include "formats/spelling.hpp"
#include "support/files.hpp"
#include "support/shell_word.hpp"

namespace netkiln {

std::string batch_script(const SweepFolder& folder, std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names) {
    list += name + '\n';
  }
  // Without exec, Slurm's SIGTERM would end the shell and no checkpoint would be saved.
  return fmt::format(R"(#!/bin/bash
trials=(
{})
exec {} trial --threads "${{SLURM_CPUS_PER_TASK:-1}}" {} "${{trials[SLURM_ARRAY_TASK_ID]}}"
)",
                     list, shell_word(program_path().string()),
                     shell_word(std::filesystem::absolute(folder.path).string()));
}

std::vector<std::string> names_in_script(const std::string& script) {
  std::istringstream lines(script);
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line) && line != ")";) {
    if (line == safe_name(line)) {
      names.push_back(line);
    }
  }
  return names;
}

std::string log_pattern(const std::filesystem::path& folder) {
  std::string path = std::filesystem::absolute(folder);
  if (path.find('\\') != std::string::npos) {
    // A backslash anywhere turns Slurm's patterns off, so the tasks have to share one file.
    replace_every(path, "\\", "\\\\");
    return path + "/tasks.log";
  }
  replace_every(path, "%", "%%");
  return path + "/%A_%a.log";
}

}  // namespace netkiln
