#pragma once

#include <algorithm>
#include <memory>
#include <netkiln/shape.hpp>
#include <new>
#include <span>

namespace netkiln {

/// Zeroed floats that start on a cache line, and stay where they are when the buffer is moved.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size)
      : data_(static_cast<float*>(::operator new(size * sizeof(float), alignment))), size_(size) {
    std::fill_n(data_.get(), size, 0.0F);
  }

  float* data() const { return data_.get(); }
  Index size() const { return size_; }
  std::span<float> all() const { return {data(), data() + size_}; }

 private:
  static constexpr std::align_val_t alignment{64};

  struct Release {
    void operator()(float* data) const { ::operator delete(data, alignment); }
  };

  std::unique_ptr<float, Release> data_;
  Index size_ = 0;
};

}  // namespace netkiln
