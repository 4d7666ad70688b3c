#pragma once

#include "data/division.hpp"

namespace netkiln {

/// Rows in the order of the split, and which of them must stay together.
struct Units {
  LongArray<Index> rows;
  /// For each of `rows`, its unit. Units are numbered as they first come.
  LongArray<Index> unit_of;
  Index count = 0;
};

Units form_units(const Dividing& dividing, LongArray<Index> rows);

}  // namespace netkiln
