#include "sweep/slurm_script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "formats/spelling.hpp"
#include "support/files.hpp"
#include "support/shell_word.hpp"

namespace netkiln {

std::string exports_for_task(const std::vector<std::string>& arguments) {
  Entries<std::string> variables{{"XDG_CACHE_HOME", cache_folder().parent_path()},
                                 {"XDG_STATE_HOME", state_folder().parent_path()}};
  if (const char* data = std::getenv("NETKILN_DATA"); data != nullptr && *data != '\0') {
    variables.emplace_back("NETKILN_DATA", std::filesystem::absolute(data));
  }
  for (const char* name :
       {"NETKILN_OFFLINE", "NETKILN_CACHE_GB", "LD_LIBRARY_PATH", "CXX", "CPATH",
        "CPLUS_INCLUDE_PATH", "ONEDNN_MAX_CPU_ISA", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"}) {
    if (const char* value = std::getenv(name)) {
      variables.emplace_back(name, value);
    }
  }
  std::string lines;
  for (const auto& [name, value] : variables) {
    const std::string assignment = name + '=';
    if (std::ranges::none_of(arguments, [&assignment](const std::string& word) {
          return word.starts_with("--export=") && word.find(assignment) != std::string::npos;
        })) {
      lines += "export " + assignment + shell_word(value) + '\n';
    }
  }
  return lines;
}

std::string batch_script(const SweepFolder& folder, std::span<const std::string> names,
                         const std::vector<std::string>& arguments) {
  std::string list;
  for (const std::string& name : names) {
    list += name + '\n';
  }
  // Without exec, Slurm's SIGTERM would end the shell and no checkpoint would be saved.
  return fmt::format(R"(#!/bin/bash
trials=(
{})
{}exec {} trial --keep-budget --threads "${{SLURM_CPUS_PER_TASK:-1}}" -- {} "${{trials[SLURM_ARRAY_TASK_ID]}}"
)",
                     list, exports_for_task(arguments), shell_word(program_path().string()),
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

// A backslash anywhere turns Slurm's patterns off.
std::string literal_pattern(std::string path) {
  const bool has_backslash = path.find('\\') != std::string::npos;
  replace_every(path, has_backslash ? "\\" : "%", has_backslash ? "\\\\" : "%%");
  return path;
}

std::string log_pattern(const std::filesystem::path& folder) {
  const std::string path = literal_pattern(std::filesystem::absolute(folder));
  return path + (path.find('\\') != std::string::npos ? "/tasks.log" : "/%A_%a.log");
}

}  // namespace netkiln
