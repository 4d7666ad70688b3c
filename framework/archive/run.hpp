#pragma once

#include <filesystem>
#include <memory>
#include <netkiln/logger.hpp>
#include <string>
#include <vector>

#include "archive/run_info.hpp"

namespace netkiln {

class TemporaryFolder;

/// A folder with a run.json.
bool is_run_folder(const std::filesystem::path& path);

/// A run to read, finished or not. Nothing here loads a plugin: see archive/restore.hpp for that.
class Run {
 public:
  /// Reads run.json from a folder, or unpacks and checks a .tar.gz. Throws InputError.
  explicit Run(const std::filesystem::path& path);
  /// The same, but an archive's files need not have their hashes.
  struct Unchecked {};
  Run(const std::filesystem::path& path, Unchecked tag);

  /// As the user gave it.
  const std::filesystem::path& path() const { return path_; }
  /// Where the files are. For an archive it lasts as long as this object or a copy of it.
  const std::filesystem::path& folder() const { return folder_; }
  bool packed() const { return unpacked_ != nullptr; }

  /// A run that was killed has the status `interrupted`.
  const RunInfo& info() const { return info_; }
  /// config.yaml, unchecked but brought up to date. Each call reads the file.
  Value config() const;
  /// The whole lines of metrics.jsonl, with NaN for null. Each call reads the file.
  std::vector<Record> records() const;
  /// The path of one of the run's files. Throws InputError unless it has its recorded hash.
  std::filesystem::path verified(const std::string& name) const;

 private:
  std::filesystem::path path_;
  std::filesystem::path folder_;
  std::shared_ptr<const TemporaryFolder> unpacked_;
  RunInfo info_;
};

}  // namespace netkiln
