#pragma once

#include <cstdint>
#include <netkiln/shape.hpp>
#include <span>
#include <string_view>

namespace netkiln {

/// An endless table of random numbers, fixed by its key. Reading it changes nothing, so the
/// result cannot depend on threads, and there is no state to save.
class Random {
 public:
  Random() = default;
  Random(Index seed, std::string_view purpose, std::string_view name = {});

  /// An independent table for a step, a row or any other number.
  Random fork(Index number) const;

  /// In [0, 1).
  float uniform(Index position) const;
  /// With mean 0 and deviation 1.
  float normal(Index position) const;
  /// A whole number in [0, count).
  Index below(Index count, Index position) const;
  /// `values[i] = uniform(first + i)`, only faster.
  void fill_uniform(Index first, std::span<float> values) const;
  /// `values[i] = normal(first + i)`, only faster.
  void fill_normal(Index first, std::span<float> values) const;
  void shuffle(std::span<Index> items) const;

 private:
  std::uint64_t key_ = 0;
};

}  // namespace netkiln
