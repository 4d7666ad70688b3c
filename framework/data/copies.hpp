#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "data/targets.hpp"

namespace netkiln {

/// Which rows repeat the inputs of others.
struct Copies {
  /// For each set, a hash of each row's inputs.
  std::array<LongArray<std::uint64_t>, 3> hashes;
  /// Rows repeat far more often than their columns would by chance, and with their targets.
  bool are_real = false;

  /// With `folds_prose`, texts that differ only in letter case and spaces are equal.
  explicit Copies(const RowSets& sets, bool folds_prose = true);
};

/// The copies under a value of `split.copies`. With `same_target`, most must agree in their target.
Copies copies_by_rule(const RowSets& sets, std::string_view rule);

/// Each row's hash of one text column, or 0 where it is missing. Equal texts in two files agree.
LongArray<std::uint64_t> text_hashes(const Column& column, Index rows);

}  // namespace netkiln
