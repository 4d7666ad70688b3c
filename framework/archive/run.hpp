#pragma once

#include <filesystem>
#include <netkiln/logger.hpp>
#include <string>
#include <vector>

#include "archive/run_info.hpp"
#include "archive/stored_folder.hpp"

namespace netkiln {

/// A run to read, finished or not. Nothing here loads a plugin: see archive/restore.hpp for that.
class Run {
 public:
  /// Reads run.json from a folder, or unpacks and checks a .tar.gz. A sweep, packed or not, stands
  /// for its best run. Throws InputError.
  explicit Run(const std::filesystem::path& path);
  explicit Run(const StoredFolder& stored);
  /// The same, but an archive's files need not have their hashes.
  struct Unchecked {};
  Run(const StoredFolder& stored, Unchecked tag);

  /// As the user gave it.
  const std::filesystem::path& path() const { return stored_.path; }
  /// Where the files are. For an archive it lasts as long as this object or a copy of it.
  const std::filesystem::path& folder() const { return stored_.folder; }
  bool packed() const { return stored_.unpacked != nullptr; }
  /// The copy of one of `provenance.data` that was packed with the run or with its sweep,
  /// unchecked. Empty if there is none.
  std::filesystem::path packed_data(std::size_t position) const;

  /// A run that was killed has the status `interrupted`.
  const RunInfo& info() const { return info_; }
  /// config.yaml, unchecked but brought up to date. Each call reads the file.
  Value config() const;
  /// The whole lines of metrics.jsonl, with NaN for null. Each call reads the file.
  std::vector<Record> records() const;
  /// The path of one of the run's files. Throws InputError unless it has its recorded hash.
  std::filesystem::path verified(const std::string& name) const;

 private:
  StoredFolder stored_;
  RunInfo info_;
};

}  // namespace netkiln
