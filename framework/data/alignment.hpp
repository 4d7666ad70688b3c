#pragma once

#include "data/encoding.hpp"

namespace netkiln {

/// The same rows with exactly the encoding's input columns, in its order: matched by name, or an
/// array made of a table's numbers, or the reverse. `channels_first` says that pictures in arrays
/// were so in training. Throws InputError.
RawRows align_inputs(const RawRows& rows, const Encoding& encoding, bool channels_first = false);

/// Has each encoder prepare its column of aligned rows.
RawRows prepare_inputs(RawRows aligned, const Encoding& encoding);

}  // namespace netkiln
