#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace netkiln {

/// An open file, pipe or folder, closed with the object.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// A file to write. Each failure is a std::runtime_error that names `shown` and the cause.
class OutputFile {
 public:
  /// `flags` are those of open(2) beside O_WRONLY.
  OutputFile(const std::filesystem::path& path, int flags, std::filesystem::path shown = {});

  void write(std::string_view bytes);
  /// Returns once the bytes are on the disk.
  void sync();

 private:
  Descriptor file_;
  std::filesystem::path shown_;
};

/// Fills a file beside `path` and renames it once it is on the disk. See `write_file`.
void replace_file(const std::filesystem::path& path, const std::function<void(OutputFile&)>& fill);

/// Passes a regular file to `take` in pieces. Throws InputError, which names the file.
void read_pieces(const std::filesystem::path& path,
                 const std::function<void(std::string_view)>& take);

/// "cannot <verb> <path>: <what errno says>".
std::string failure_text(std::string_view verb, const std::filesystem::path& path);

}  // namespace netkiln
