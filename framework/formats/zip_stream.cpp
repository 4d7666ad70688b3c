#include "formats/zip_stream.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <filesystem>

#include "support/messages.hpp"

namespace netkiln {

ZipStream::ZipStream(const std::string& path, std::string name)
    : ByteStream(std::move(name)),
      zip_(archive_read_new(), archive_read_free),
      most_bytes_(static_cast<double>(std::filesystem::file_size(path)) * deflate_ratio) {
  archive_read_support_format_zip_seekable(zip_.get());
  require(archive_read_open_filename(zip_.get(), path.c_str(), 1U << 16U) == ARCHIVE_OK);
}

std::optional<std::string> ZipStream::next() {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(zip_.get(), &entry);
  if (status == ARCHIVE_EOF) {
    return std::nullopt;
  }
  require(status >= ARCHIVE_WARN);
  stated_bytes_ = archive_entry_size(entry);
  const char* file = archive_entry_pathname(entry);
  return file == nullptr ? "" : file;
}

Index ZipStream::read(char* bytes, Index count) {
  const Index got = archive_read_data(zip_.get(), bytes, count);
  require(got >= 0);
  return got;
}

void ZipStream::require(bool succeeded) const {
  if (!succeeded) {
    const char* cause = archive_error_string(zip_.get());
    throw file_error(name(), 0,
                     "the file is cut short or corrupt: " + shown(cause != nullptr ? cause : "?"),
                     "copy or save it again");
  }
}

}  // namespace netkiln
