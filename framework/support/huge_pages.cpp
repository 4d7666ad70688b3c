#include "support/huge_pages.hpp"

#include <sys/mman.h>

#include <cstdint>

namespace netkiln {

void prefer_huge_pages(void* memory, std::size_t bytes) {
  const std::size_t before_first = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  if (bytes >= before_first + huge_page) {
    madvise(static_cast<char*>(memory) + before_first,
            (bytes - before_first) / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace netkiln
