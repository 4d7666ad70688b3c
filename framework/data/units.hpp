#pragma once

#include "data/division.hpp"

namespace netkiln {

/// Rows in the order of the split, and which of them must stay together.
struct Units {
  std::vector<Index> rows;
  /// For each of `rows`, its unit. Units are numbered as they first come.
  std::vector<Index> unit_of;
  Index count = 0;
};

Units form_units(const Dividing& dividing, std::vector<Index> rows);

}  // namespace netkiln
