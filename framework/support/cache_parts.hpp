#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "support/file_lock.hpp"

namespace netkiln {

/// One of the folders in netkiln's cache. It has a folder for each entry, which can be made again.
struct CachePart {
  /// For people, and on the disk.
  std::string name;
  std::string folder_name;
  std::string description;
  /// Infinite if it keeps everything.
  double limit_bytes;

  static CachePart data();
  static CachePart plugins();
  static CachePart downloads();
  static std::array<CachePart, 3> all() { return {data(), plugins(), downloads()}; }

  /// False with a limit of 0, and for a user who has no home.
  bool is_on() const;
  std::filesystem::path folder() const;
  /// Makes an entry's folder if need be, and counts it as just used. Throws std::runtime_error.
  std::filesystem::path use(const std::string& entry) const;
  /// Keeps out other writers of that entry, and keeps the entry from being removed.
  FileLock hold(const std::string& entry) const { return FileLock::wait_for(use(entry) / "lock"); }

  struct Usage {
    int entries = 0;
    double bytes = 0;
  };
  Usage usage() const;
  /// Removes entries, those longest unused first, until at most `bytes` are left. One with a file
  /// that is locked stays.
  void shrink_to(double bytes) const;
};

}  // namespace netkiln
