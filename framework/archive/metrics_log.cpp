#include "archive/metrics_log.hpp"

#include <fcntl.h>

#include "archive/records.hpp"
#include "support/hash.hpp"

namespace netkiln {

bool LogMark::begins(std::string_view log) const {
  return netkiln::sha256(log.substr(0, bytes)) == sha256;
}

MetricsLog::MetricsLog(const std::filesystem::path& path, std::string_view kept)
    : file_(path, O_CREAT | O_APPEND | O_NOFOLLOW), bytes_(static_cast<Index>(kept.size())) {
  std::filesystem::resize_file(path, kept.size());
  digest_.add(kept);
}

void MetricsLog::add(const Record& record) { waiting_ += record_line(record); }

void MetricsLog::flush() {
  file_.write(waiting_);
  digest_.add(waiting_);
  bytes_ += static_cast<Index>(waiting_.size());
  waiting_.clear();
}

LogMark MetricsLog::sync() {
  flush();
  file_.sync();
  return {bytes_, digest_.text()};
}

}  // namespace netkiln
