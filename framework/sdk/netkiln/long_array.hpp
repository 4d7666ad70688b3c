#pragma once

#include <concepts>
#include <cstddef>
#include <vector>

namespace netkiln {

/// Memory for a LongArray. Throws std::runtime_error if neither the memory nor the disk has room.
void* allocate_long(std::size_t bytes);
void free_long(void* start, std::size_t bytes) noexcept;

template <class T>
struct LongAllocator {
  static_assert(alignof(T) <= alignof(std::max_align_t));
  using value_type = T;

  LongAllocator() = default;
  template <class Other>
  LongAllocator(const LongAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_long(count * sizeof(T))); }
  void deallocate(T* start, std::size_t count) noexcept { free_long(start, count * sizeof(T)); }
  bool operator==(const LongAllocator&) const = default;
};

/// A vector for whatever grows with the rows of a dataset. Once half of the memory is taken, its
/// values lie in a nameless file, of which the system keeps in memory only what fits.
template <class T>
struct LongArray : std::vector<T, LongAllocator<T>> {
  using std::vector<T, LongAllocator<T>>::vector;
  LongArray() = default;

  /// These two copy the values.
  LongArray(const std::vector<T>& values) { this->assign(values.begin(), values.end()); }
  operator std::vector<T>() const { return std::vector<T>(this->begin(), this->end()); }

  template <std::same_as<std::vector<T>> Vector>
  bool operator==(const Vector& values) const {
    return *this == LongArray(values);
  }
};

}  // namespace netkiln
