#pragma once

#include <chrono>
#include <filesystem>
#include <netkiln/shape.hpp>
#include <string>
#include <vector>

#include "support/spill.hpp"

namespace netkiln {

/// How much there is to read.
struct DataSize {
  Index files = 0;
  double bytes = 0;

  void operator+=(const DataSize& more) {
    files += more.files;
    bytes += more.bytes;
  }
  /// Reading less than this again takes no longer than keeping it.
  bool is_large() const { return files >= 2000 || bytes >= large_data_bytes; }
};

/// What the file system says of a file, or of those in a folder, without reading them.
class FileSurvey {
 public:
  using Time = std::chrono::system_clock::time_point;

  /// With `names`, only of those files in the folder. What cannot be read counts as empty.
  explicit FileSurvey(std::filesystem::path path, std::vector<std::string> names = {});

  const DataSize& size() const { return size_; }
  /// Changes whenever a file is written to, replaced, added or renamed.
  const std::string& stamp() const { return stamp_; }
  bool still_holds() const { return FileSurvey(path_, names_).stamp_ == stamp_; }
  bool has_changed_since(Time time) const;

  /// As `sha256_of_path` or `sha256_of_files`. The files are read once.
  const std::string& sha256();
  /// The same, or what the cache remembers for this stamp, which misses a fault of the disk.
  std::string recalled_sha256();
  /// Keeps the hash of large data in the cache.
  void remember() const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> names_;
  DataSize size_;
  std::string stamp_;
  Time last_change_;
  std::string sha256_;
  /// Any write after the hash was taken will change the stamp.
  bool is_settled_ = false;
};

}  // namespace netkiln
