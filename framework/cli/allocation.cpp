// The program's own allocation, by which long arrays can lie on the disk. See support/spill.hpp.
// A model's buffers are aligned, and so never come here.

#include <cstdint>
#include <cstdlib>

#include "support/spill.hpp"

void* operator new(std::size_t bytes) {
  void* start = bytes < netkiln::least_spilled_bytes ? nullptr : netkiln::spill(bytes);
  start = start != nullptr ? start : std::malloc(bytes > 0 ? bytes : 1);
  return start != nullptr ? start : throw std::bad_alloc();
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(bytes);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void operator delete(void* start) noexcept {
  constexpr std::uintptr_t least_page = 4096;
  if (start == nullptr || reinterpret_cast<std::uintptr_t>(start) % least_page != 0 ||
      !netkiln::release_spilled(start)) {
    std::free(start);
  }
}

void operator delete(void* start, std::size_t /*bytes*/) noexcept { operator delete(start); }
