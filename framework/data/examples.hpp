#pragma once

#include <netkiln/dataset.hpp>

namespace netkiln {

/// Throws InputError unless the parts of what a dataset gave agree in size and are finite.
void check_examples(const Examples& examples);

/// Removes the rows that lack a target, and returns how many there were.
Index drop_unlabelled(Examples& examples);

/// Every row's position.
std::vector<Index> all_rows(const Examples& examples);

/// How many of the chosen test rows have the same inputs as a chosen training row.
Index count_repeats(const Examples& train, const std::vector<Index>& train_rows,
                    const Examples& test, const std::vector<Index>& test_rows);

}  // namespace netkiln
