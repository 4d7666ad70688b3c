#pragma once

#include "formats/typed/typed_column.hpp"
#include "predict/predictor.hpp"

namespace netkiln {

/// Gives `take` the rows that the predictor's dataset would read from a file of these columns: with
/// their ids, with the pictures that they name, and for a forecast sorted by series and by time. A
/// tagger takes one column with a sentence in each row, and a language model one with its lines.
void read_given(const Predictor& predictor, const TypedTable& table, bool with_targets,
                const std::function<void(RawRows)>& take);

}  // namespace netkiln
