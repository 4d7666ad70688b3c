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

/// For what `errno` says.
std::runtime_error lock_failure(const std::filesystem::path& path) {
  const bool has_no_locks = errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP;
  return std::runtime_error(
      failure_text("lock", path) +
      (has_no_locks ? "\n  this file system has no POSIX locks: mount it with them (Lustre: -o "
                      "flock; NFS: start its lock service), or"
                    : "\n  make that folder writable and the lock a plain file, or") +
      " choose another folder, with --out for a run and XDG_CACHE_HOME for the cache");
}

}  // namespace

FileLock::FileLock(const std::filesystem::path& path)
    : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
  if (!file_) {
    throw lock_failure(path);
  }
}

FileLock FileLock::wait_for(const std::filesystem::path& path) {
  FileLock held(path);
  struct flock lock = whole_file_lock();
  while (fcntl(held.file_.number(), F_OFD_SETLKW, &lock) != 0) {
    if (errno != EINTR) {
      throw lock_failure(path);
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
    throw lock_failure(path);
  }
  return std::nullopt;
}

bool FileLock::is_held(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct flock lock = whole_file_lock();
  return file && fcntl(file.number(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace netkiln
