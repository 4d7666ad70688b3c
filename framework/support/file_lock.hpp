#pragma once

#include <filesystem>
#include <optional>

#include "support/descriptor.hpp"

namespace netkiln {

/// An exclusive lock on a file, which is made if need be. It keeps out other threads as well as
/// other processes, and ends with the object or the process, however that dies.
class FileLock {
 public:
  /// Waits until the lock is free.
  static FileLock wait_for(const std::filesystem::path& path);
  /// Empty if someone else holds it.
  static std::optional<FileLock> try_for(const std::filesystem::path& path);
  /// Looks without taking the lock or making the file.
  static bool is_held(const std::filesystem::path& path);

 private:
  explicit FileLock(const std::filesystem::path& path);

  Descriptor file_;
};

}  // namespace netkiln
