#include "formats/byte_stream.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "support/cache_parts.hpp"
#include "support/mapped_file.hpp"
#include "support/messages.hpp"
#include "support/spill.hpp"

namespace netkiln {

std::string ByteStream::read_up_to(Index count) {
  std::string bytes(count, '\0');
  bytes.resize(read(bytes.data(), count));
  return bytes;
}

FileStream::FileStream(const std::string& path) : ByteStream(path) {
  std::error_code failure;
  size_ = static_cast<double>(std::filesystem::file_size(path, failure));
  if (failure == std::errc::not_supported) {
    throw file_error(path, 0, "this is not a regular file", "save the data to a file first");
  }
  file_ = failure ? nullptr : gzopen(path.c_str(), "rbe");
  if (file_ == nullptr) {
    const std::string cause = failure ? failure.message() : std::strerror(errno);
    throw file_error(path, 0, "cannot read the file: " + cause, "check its path");
  }
  gzbuffer(file_, 1U << 16U);
}

FileStream::~FileStream() { gzclose(file_); }

Index FileStream::read(char* bytes, Index count) {
  const auto got = static_cast<Index>(gzfread(bytes, 1, count, file_));
  int status = Z_OK;
  gzerror(file_, &status);
  if (status == Z_ERRNO) {
    throw file_error(name(), 0, std::string("cannot read the file: ") + std::strerror(errno));
  }
  if (status != Z_OK) {
    throw file_error(
        name(), 0,
        status == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is corrupt",
        "copy or download the file again");
  }
  return got;
}

double FileStream::most_bytes() const {
  return gzdirect(file_) != 0 ? size_ : size_ * deflate_ratio;
}

ByteStream::Mapped FileStream::map_rest() {
  if (size_ < large_data_bytes || gzdirect(file_) == 0 || !MappedFile::is_guarded() ||
      CachePart::data().limit_bytes == 0) {
    return {};
  }
  const auto mapped = std::make_shared<const MappedFile>(name());
  const std::string_view bytes = mapped->bytes();
  return {bytes.substr(std::min<std::size_t>(gztell(file_), bytes.size())), mapped};
}

double FileStream::progress() const {
  return std::max(static_cast<double>(gzoffset(file_)), 1.0) / std::max(size_, 1.0);
}

}  // namespace netkiln
