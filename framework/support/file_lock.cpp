#include "support/file_lock.hpp"

#include <fcntl.h>

#include <cerrno>
#include <stdexcept>

namespace netkiln {
namespace {

struct flock whole_file_lock() {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  return lock;
}

}  // namespace

FileLock::FileLock(const std::filesystem::path& path)
    : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
  if (!file_) {
    throw std::runtime_error(failure_text("lock", path));
  }
}

FileLock FileLock::wait_for(const std::filesystem::path& path) {
  FileLock held(path);
  struct flock lock = whole_file_lock();
  while (fcntl(held.file_.number(), F_OFD_SETLKW, &lock) != 0) {
    if (errno != EINTR) {
      throw std::runtime_error(failure_text("lock", path));
    }
  }
  return held;
}

std::optional<FileLock> FileLock::try_for(const std::filesystem::path& path) {
  FileLock held(path);
  struct flock lock = whole_file_lock();
  if (fcntl(held.file_.number(), F_OFD_SETLK, &lock) == 0) {
    return held;
  }
  if (errno != EAGAIN && errno != EACCES) {
    throw std::runtime_error(failure_text("lock", path));
  }
  return std::nullopt;
}

bool FileLock::is_held(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct flock lock = whole_file_lock();
  return file && fcntl(file.number(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace netkiln
