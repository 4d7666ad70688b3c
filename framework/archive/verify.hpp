#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "archive/run.hpp"

namespace netkiln {

/// "is missing", "is changed" or the like, unless the file or folder has the hash.
std::optional<std::string> file_fault(const std::filesystem::path& path, const std::string& sha256);

/// A line for each file in the run's folder that is not as recorded.
std::vector<std::string> file_faults(const std::filesystem::path& folder, const RunInfo& info);

struct Verification {
  /// What is changed or missing, and what could not be checked.
  std::vector<std::string> faults;
  std::vector<std::string> remarks;
  std::size_t files = 0;

  /// For people, with the verdict last.
  std::string text() const;
};

/// Checks one of `provenance.data` wherever it is found, unless it is one of the run's own files.
void verify_data(const Run& run, std::size_t position, const std::filesystem::path& data_folder,
                 Verification& result);

/// Checks the run's files and its data. Loads no plugin.
Verification verify_run(const StoredFolder& stored, const std::filesystem::path& data_folder);

}  // namespace netkiln
