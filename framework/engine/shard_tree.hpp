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

/// Which process of a team has each shard. Each has a stretch of them.
struct ShardOwners {
  int shards;
  int processes;

  int operator()(int shard) const { return shard * processes / shards; }
  int first_of(int process) const { return (process * shards + processes - 1) / processes; }
  bool has_one(int first, int count) const { return (*this)(first) == (*this)(first + count - 1); }
};

namespace shard_tree {

/// Subtotals of so many values stay in the first-level cache.
constexpr Index stretch = 512;
constexpr int height = std::bit_width(unsigned{Partition::most_shards - 1});

inline int left_count(int count) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(count - 1)));
}

/// The sum is in `total`, unless it is one part's own values. `spare` has a stretch for each level.
template <class T, class Part>
const T* subtotal(int first, int count, const Part& part, const ShardOwners* added,
                  std::span<T> total, T* spare) {
  if (count == 1 || (added != nullptr && added->has_one(first, count))) {
    return part(first);
  }
  const int half = left_count(count);
  const T* left = subtotal(first, half, part, added, total, spare);
  const T* right = subtotal(first + half, count - half, part, added, std::span(spare, total.size()),
                            spare + stretch);
  for_each_index(std::ssize(total), [=](Index i) { total[i] = left[i] + right[i]; });
  return total.data();
}

}  // namespace shard_tree

/// Calls `visit(first, count)` for each largest subtree whose shards all have one owner.
template <class Visit>
void for_each_subtree(int count, const ShardOwners& owners, const Visit& visit, int first = 0) {
  if (owners.has_one(first, count)) {
    visit(first, count);
    return;
  }
  const int half = shard_tree::left_count(count);
  for_each_subtree(half, owners, visit, first);
  for_each_subtree(count - half, owners, visit, first + half);
}

/// Sets `total` to the sum of the values at `part(0)` to `part(shards - 1)`. Those are only read,
/// so they stay in their cores' caches. With `added`, the first part of each subtree that has one
/// owner is that subtree's sum already.
template <class T, class Part>
void add_shards(int shards, const Part& part, std::span<T> total,
                const ShardOwners* added = nullptr) {
  using namespace shard_tree;
  if (shards == 1) {
    std::copy_n(part(0), total.size(), total.begin());
    return;
  }
  alignas(64) std::array<T, height * stretch> spare;
  for (Index first = 0; first < std::ssize(total); first += stretch) {
    subtotal(
        0, shards, [&](int shard) { return part(shard) + first; }, added,
        total.subspan(first, std::min(stretch, std::ssize(total) - first)), spare.data());
  }
}

}  // namespace netkiln
