#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace netkiln {

constexpr std::size_t huge_page = 2U << 20U;

/// Asks for huge pages under memory that nothing has touched yet. With small ones, reading it out
/// of order spends more time finding pages than reading them.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  const std::size_t before_first = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  if (bytes >= before_first + huge_page) {
    madvise(static_cast<char*>(memory) + before_first,
            (bytes - before_first) / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace netkiln
