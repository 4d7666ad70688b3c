#pragma once

#include <cstddef>

// Where a LongArray lies. spill.cpp defines what <netkiln/long_array.hpp> declares.

namespace netkiln {

/// Smaller arrays always stay in memory.
inline constexpr std::size_t least_spilled_bytes = 4 << 20;
/// Smaller data is read into memory of its own, which has huge pages and so is quicker to gather
/// from. Larger data is mapped, from its own file or from the cache.
inline constexpr double large_data_bytes = 64e6;

/// What data may take: the memory, and the free room in the cache's folder.
double room_for_data();

}  // namespace netkiln
