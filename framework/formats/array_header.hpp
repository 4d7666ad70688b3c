#pragma once

#include "formats/byte_stream.hpp"
#include "support/element_types.hpp"

namespace netkiln {

struct ArrayHeader {
  /// With the rows as the first axis.
  Shape shape;
  /// Null for an array of texts.
  const ElementType* type = nullptr;
  Index element_bytes = 0;
  /// The size of a number or character, within which the byte order applies.
  Index word_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
};

/// Reads an NPY or IDX header, and checks that the stream and the memory can hold its elements.
ArrayHeader read_array_header(ByteStream& stream);

}  // namespace netkiln
