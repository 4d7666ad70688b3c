#pragma once

#include "data/split.hpp"
#include "train/network.hpp"

namespace netkiln {

/// One more than the largest value in a part of an input's rows.
Index count_indices(const Encoding& encoding, const Split& split, const InputSource& source,
                    Index size);

/// Throws InputError, with its place, at the first plain number that a layer reads as an index and
/// that is none. `rows` says which rows these are, and `first_row` how many came before them.
void require_indices(const Network& network, const Split& split, const std::string& rows,
                     Index first_row = 0);

}  // namespace netkiln
