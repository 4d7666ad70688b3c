#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <netkiln/shape.hpp>

namespace netkiln {

/// NumPy writes its header's keys in alphabetical order and pads it to 128 bytes, so this order and
/// a length of 256 tell our files from its.
inline constexpr std::string_view npy_start{"\x93NUMPY\x01\x00\xF6\x00{'shape': (", 21};

/// For rows of floats that have so many bytes each.
inline std::string npy_header(Index rows, const Shape& shape, int value_bytes) {
  std::string header = fmt::format("{}{}, {}), 'descr': '<f{}', 'fortran_order': False}}",
                                   npy_start, rows, fmt::join(shape.dims, ", "), value_bytes);
  header.resize(255, ' ');
  return header + '\n';
}

}  // namespace netkiln
