#pragma once

#include <ctime>
#include <filesystem>
#include <netkiln/shape.hpp>
#include <string>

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
  /// What cannot be read counts as empty.
  explicit FileSurvey(std::filesystem::path path);

  const DataSize& size() const { return size_; }
  bool still_holds() const { return FileSurvey(path_).stamp_ == stamp_; }

  /// As `sha256_of_path`. That of large data is remembered for as long as its stamp stays.
  std::string sha256() const;

 private:
  std::filesystem::path path_;
  DataSize size_;
  /// Changes whenever a file is written to, replaced, added or renamed.
  std::string stamp_;
  std::time_t last_change_ = 0;
};

}  // namespace netkiln
