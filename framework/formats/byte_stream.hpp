#pragma once

#include <memory>
#include <netkiln/error.hpp>
#include <netkiln/shape.hpp>
#include <string>
#include <string_view>

struct gzFile_s;

namespace netkiln {

/// Bytes that are read once, from the start. Every failure is an InputError that names them.
class ByteStream {
 public:
  explicit ByteStream(std::string name) : name_(std::move(name)) {}
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  const std::string& name() const { return name_; }
  /// Gives fewer than `count` bytes only at the end.
  virtual Index read(char* bytes, Index count) = 0;
  /// No more than this can come, whatever a header says.
  virtual double most_bytes() const = 0;

  std::string read_up_to(Index count);

  struct Mapped {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
  };
  /// All that is left, if it is large and lies in a file as it is. It can still be read.
  virtual Mapped map_rest() { return {}; }

 protected:
  /// The most that deflate can shrink data.
  static constexpr double deflate_ratio = 1032;

 private:
  std::string name_;
};

/// A regular file, decompressed if it is gzipped.
class FileStream : public ByteStream {
 public:
  explicit FileStream(const std::string& path);
  ~FileStream() override;

  Index read(char* bytes, Index count) override;
  double most_bytes() const override;
  Mapped map_rest() override;
  /// The share of the file that has been read.
  double progress() const;

 private:
  gzFile_s* file_ = nullptr;
  double size_ = 0;
};

}  // namespace netkiln
