#pragma once

#include <array>
#include <functional>
#include <vector>

#include "data/copies.hpp"

namespace netkiln {

/// For training, validation and test: positions of rows in rising order. They are in the dataset's
/// own set of that sort if it has one, and otherwise in its training set.
using Division = std::array<LongArray<Index>, 3>;

/// For each set, whether the starting weights were trained on each row; or empty.
using SeenRows = std::array<std::vector<bool>, 3>;

struct Dividing {
  const SplitSection& split;
  /// Where a key of `split` was written.
  std::function<Place(const std::string& key)> place;
  const RowSets& sets;
  const std::vector<TargetEncoding>& targets;
  const Copies& copies;
  const SeenRows& seen;
};

inline constexpr std::array split_names{"train", "validation", "test"};
inline constexpr std::array split_words{"training", "validation", "test"};

/// A split's `size` is a count of rows, or a fraction of `all` of them.
double count_of_size(double size, Index all);

/// Throws InputError.
Division divide_rows(const Dividing& dividing);

/// The column whose equal values stay in one split, or null.
const Column* grouping_column(const SplitSection& split, const RawRows& rows);

/// Whether the split's method takes rows by chance, and not from an end.
bool is_drawn(const SplitSection& split);

}  // namespace netkiln
