#pragma once

#include "data/division.hpp"

namespace netkiln {

/// How far a held-out split is really new to the model.
struct Overlap {
  /// If some rows are copies of training rows, or share a group with them: the others.
  std::optional<LongArray<Index>> unseen;
  /// Each has the split's name as its `option`.
  std::vector<Diagnostic> warnings;
};

/// `part` is 1 for the validation split, and 2 for the test split.
Overlap find_overlap(const Dividing& dividing, const Division& division, std::size_t part);

/// Lines that say what the split kept together or apart.
std::vector<std::string> describe_division(const Dividing& dividing, const Division& division);

}  // namespace netkiln
