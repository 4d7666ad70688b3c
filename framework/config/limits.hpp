#pragma once

#include <netkiln/value.hpp>

/// The limits of an experiment file, as docs/reference/experiments.md states them.
namespace netkiln::limits {

inline constexpr Index bytes = 1'000'000;
inline constexpr Index values = 100'000;
inline constexpr Index depth = 64;
inline constexpr Index keys = 1'000;
inline constexpr Index files = 100;

}  // namespace netkiln::limits

namespace netkiln {

/// How much of the limits a tree takes.
struct TreeSize {
  Index values = 0;
  Index bytes = 0;
  Index depth = 0;

  static TreeSize of(const Value& tree);
  /// Throws InputError at `place` once the sum is past a limit.
  void add(const TreeSize& more, const Place& place);
};

InputError too_large(const Place& place);

}  // namespace netkiln
