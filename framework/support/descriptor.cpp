#include "support/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <netkiln/error.hpp>
#include <system_error>

namespace netkiln {

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

std::string failure_text(std::string_view verb, const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return "cannot " + std::string(verb) + " '" + path.string() + "': " + cause;
}

OutputFile::OutputFile(const std::filesystem::path& path, int flags, std::filesystem::path shown)
    : shown_(std::move(shown)) {
  if (shown_.empty()) {
    shown_ = path;
  }
  file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666));
  if (!file_) {
    throw std::runtime_error(failure_text("write", shown_));
  }
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.number(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      throw std::runtime_error(failure_text("write", shown_));
    }
  }
}

void OutputFile::sync() {
  if (fsync(file_.number()) != 0) {
    throw std::runtime_error(failure_text("write", shown_));
  }
}

void read_pieces(const std::filesystem::path& path,
                 const std::function<void(std::string_view)>& take) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.number(), &status) != 0) {
    throw InputError(failure_text("read", path));
  }
  if (!S_ISREG(status.st_mode)) {
    throw InputError("cannot read '" + path.string() + "': it is " +
                     (S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file"));
  }
  std::array<char, 1 << 16> piece;
  while (const ssize_t count = read(file.number(), piece.data(), piece.size())) {
    if (count > 0) {
      take({piece.data(), static_cast<std::size_t>(count)});
    } else if (errno != EINTR) {
      throw InputError(failure_text("read", path));
    }
  }
}

}  // namespace netkiln
