#pragma once

#include <filesystem>
#include <netkiln/logger.hpp>
#include <string>
#include <string_view>

#include "support/descriptor.hpp"
#include "support/digest.hpp"

namespace netkiln {

/// How much of metrics.jsonl had been written at some moment.
struct LogMark {
  Index bytes = 0;
  std::string sha256;

  /// Whether `log` begins with what had been written then.
  bool begins(std::string_view log) const;
};

/// Appends to metrics.jsonl. Lines wait in memory until `flush` or `sync`.
class MetricsLog {
 public:
  /// `kept` is the start of the file as it is now. Whatever follows that is dropped.
  MetricsLog(const std::filesystem::path& path, std::string_view kept);

  void add(const Record& record);
  void flush();
  /// Returns once every line is on the disk.
  LogMark sync();

 private:
  OutputFile file_;
  std::string waiting_;
  Index bytes_;
  Sha256Digest digest_;
};

}  // namespace netkiln
