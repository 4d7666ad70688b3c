#pragma once

#include <filesystem>
#include <list>
#include <string_view>

namespace netkiln {

/// A new name for a file or folder that the caller makes. Whatever still has that name is removed
/// with the object, or when a signal ends the program. After SIGKILL or a crash, the next process
/// on this machine that wants such a name in the same folder removes it.
class TemporaryPath {
 public:
  /// `prefix` begins the name, and itself begins with "netkiln-" or ".netkiln-".
  TemporaryPath(const std::filesystem::path& folder, std::string_view prefix);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  /// Absolute.
  const std::filesystem::path& path() const { return *entry_; }

  /// For a signal's handler, with all signals blocked. No TemporaryPath can be used afterwards.
  static void remove_all_before_exit();

 private:
  std::list<std::filesystem::path>::iterator entry_;
};

}  // namespace netkiln
