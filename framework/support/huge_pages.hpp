#pragma once

#include <cstddef>

namespace netkiln {

constexpr std::size_t huge_page = 2U << 20U;

/// Asks for huge pages under memory that nothing has touched yet. With small ones, reading it out
/// of order spends more time finding pages than reading them.
void prefer_huge_pages(void* memory, std::size_t bytes);

}  // namespace netkiln
