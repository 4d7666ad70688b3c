#pragma once

#include <netkiln/formats.hpp>

#include "formats/byte_stream.hpp"

namespace netkiln {

/// Reads a whole NPY or IDX stream. Unsigned bytes stay bytes.
void read_array_inputs(ByteStream& stream, Examples& examples);
/// The same for the targets of the inputs that `examples` holds.
void read_array_targets(ByteStream& stream, Examples& examples);

/// Turns channels × height × width rows into height × width × channels.
void move_channels_last(Examples& examples);
/// Makes flat rows of numbers a table, with columns named by their position.
void make_table(Examples& examples);

/// The rows of an NPZ file to predict or evaluate: x and y, x_test and y_test, or its only inputs.
Examples read_npz_rows(const std::string& path);

}  // namespace netkiln
