#include "sweep/slurm_script.hpp"

#include <fmt/core.h>

#include <sstream>

#include "support/files.hpp"

namespace netkiln {
namespace {

std::string with_each(const std::string& text, char character, std::string_view replacement) {
  std::string result;
  for (const char& each : text) {
    result += each == character ? replacement : std::string_view(&each, 1);
  }
  return result;
}

std::string shell_word(const std::string& text) { return '\'' + with_each(text, '\'', "'\\''") + '\''; }

}  // namespace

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
                     list, shell_word(program_path()), shell_word(std::filesystem::absolute(folder.path)));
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
  const std::string path = std::filesystem::absolute(folder);
  // A backslash anywhere turns Slurm's patterns off, so the tasks have to share one file.
  return path.find('\\') != std::string::npos ? with_each(path, '\\', "\\\\") + "/tasks.log"
                                              : with_each(path, '%', "%%") + "/%A_%a.log";
}

}  // namespace netkiln
