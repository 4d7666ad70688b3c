#pragma once

#include <algorithm>
#include <memory>
#include <netkiln/shape.hpp>
#include <new>
#include <span>

#include "support/huge_pages.hpp"

namespace netkiln {

/// Zeroed floats that start on a cache line, and stay where they are when the buffer is moved.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) : Buffer(unfilled(size)) { std::fill_n(data(), size, 0.0F); }

  /// Not zeroed. Its pages are fetched by whichever threads write them first.
  static Buffer unfilled(Index size) {
    const std::size_t bytes = size * sizeof(float);
    const std::align_val_t alignment{bytes < huge_page ? 64 : huge_page};
    Buffer buffer;
    buffer.data_ = {static_cast<float*>(::operator new(bytes, alignment)), Release{alignment}};
    buffer.size_ = size;
    prefer_huge_pages(buffer.data(), bytes);
    return buffer;
  }

  float* data() const { return data_.get(); }
  Index size() const { return size_; }
  std::span<float> all() const { return {data(), data() + size_}; }

 private:
  struct Release {
    std::align_val_t alignment;

    void operator()(float* data) const { ::operator delete(data, alignment); }
  };

  std::unique_ptr<float, Release> data_;
  Index size_ = 0;
};

}  // namespace netkiln
