#pragma once

#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace netkiln {

/// A file whose bytes are read from the disk as they are needed, and take no memory of their own.
class MappedFile {
 public:
  /// What shows that the file has changed. `bytes` reads all of it.
  enum class Watch { bytes, times };

  /// It holds a shared lock, which tells others that the file is in use. Throws InputError.
  explicit MappedFile(std::filesystem::path path, Watch watch = Watch::bytes);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  /// Takes some of its bytes out of the process' memory, until they are read again.
  void forget(std::string_view part) const;

  /// Of the bytes as they were mapped. It finds accidents, and only this build can repeat it.
  std::size_t checksum() const { return checksum_; }

  /// Whether this address is in any such file.
  static bool holds(const void* address);
  /// Throws InputError if the file system says that one has been written to since it was mapped.
  static void require_unchanged();
  /// Also reads them all, since some file systems do not see a write through another mapping.
  static void require_same_bytes();

  /// For the program's start. Reading past the end of a file that has shrunk then ends the program
  /// with a message. Until then, only files that netkiln alone writes may be mapped.
  static void guard();
  static bool is_guarded();

 private:
  bool contains(const void* address) const;
  bool seems_unchanged();

  std::filesystem::path path_;
  /// Where it was last seen, without links.
  std::filesystem::path place_;
  Watch watch_;
  Descriptor file_;
  struct stat status_ {};
  std::string_view bytes_;
  std::size_t checksum_ = 0;
  std::atomic<bool> is_summed_ = false;
  /// Ready for a signal's handler.
  std::string shrunk_message_;
};

}  // namespace netkiln
