#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <netkiln/vectorize.hpp>
#include <span>

#include "engine/partition.hpp"

// Whatever the shards add up, they add in one binary tree: 0 + 1, 2 + 3, and so on, then those sums
// in pairs. Any 2^n shards that start at a multiple of 2^n are thus a subtree, which a process that
// holds them can add alone, and a short batch's tree is the full one without its last leaves.

namespace netkiln {
namespace shard_tree {

/// Subtotals of so many values stay in the first-level cache.
constexpr Index stretch = 512;
constexpr int height = std::bit_width(unsigned{Partition::most_shards - 1});

/// The sum is in `total`, unless it is one shard's own values. `spare` has a stretch for each
/// level.
template <class T, class Part>
const T* subtotal(int first, int count, const Part& part, std::span<T> total, T* spare) {
  if (count == 1) {
    return part(first);
  }
  const int half = static_cast<int>(std::bit_floor(static_cast<unsigned>(count - 1)));
  const T* left = subtotal(first, half, part, total, spare);
  const T* right =
      subtotal(first + half, count - half, part, std::span(spare, total.size()), spare + stretch);
  for_each_index(std::ssize(total), [=](Index i) { total[i] = left[i] + right[i]; });
  return total.data();
}

}  // namespace shard_tree

/// Sets `total` to the sum of the values at `part(0)` to `part(shards - 1)`. Those are only read,
/// so they stay in their cores' caches.
template <class T, class Part>
void add_shards(int shards, const Part& part, std::span<T> total) {
  using namespace shard_tree;
  if (shards == 1) {
    std::copy_n(part(0), total.size(), total.begin());
    return;
  }
  alignas(64) std::array<T, height * stretch> spare;
  for (Index first = 0; first < std::ssize(total); first += stretch) {
    subtotal(
        0, shards, [&](int shard) { return part(shard) + first; },
        total.subspan(first, std::min(stretch, std::ssize(total) - first)), spare.data());
  }
}

}  // namespace netkiln
