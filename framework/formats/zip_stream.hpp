#pragma once

#include <memory>
#include <optional>

#include "formats/byte_stream.hpp"

struct archive;

namespace netkiln {

/// Walks through the files in a zip file, and reads the one that it is at.
class ZipStream : public ByteStream {
 public:
  /// Messages call it `name`.
  ZipStream(const std::string& path, std::string name);

  /// The next file's path, or nothing at the end.
  std::optional<std::string> next();
  /// How large that file says that it is.
  Index stated_bytes() const { return stated_bytes_; }

  Index read(char* bytes, Index count) override;
  double most_bytes() const override { return most_bytes_; }

 protected:
  void require(bool succeeded) const;

 private:
  std::unique_ptr<archive, int (*)(archive*)> zip_;
  double most_bytes_;
  Index stated_bytes_ = 0;
};

}  // namespace netkiln
