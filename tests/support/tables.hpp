#pragma once

#include <cmath>
#include <functional>
#include <netkiln/random.hpp>
#include <string>

namespace netkiln::test {

/// The text of a table with so many rows.
inline std::string rows_of(const std::string& header, const std::function<std::string(int)>& row,
                           int count = 120) {
  std::string text = header;
  for (int i = 0; i < count; ++i) {
    text += row(i) + '\n';
  }
  return text;
}

/// A seeded number from a normal distribution, with three decimals.
inline double noise(int row, int column = 0) {
  return std::round(Random(column, "noise").normal(row) * 1000) / 1000;
}

}  // namespace netkiln::test
