#pragma once

#include "data/encoding.hpp"

namespace netkiln {

/// An encoding of the inputs, fitted on the chosen rows of `data.train`.
Encoding fit_inputs(const RawData& data, std::span<const Index> rows, bool contains_far_values,
                    std::vector<Diagnostic>& warnings, const Encoding* tokenizers = nullptr);

/// The `bpe` model that `stored` has for a column, or null. `stored` may be null.
const Vocabulary* stored_byte_pairs(const Encoding* stored, const Column& column);

/// A line for each column, with what became of it. `rows` has the encoding's columns in its order.
std::vector<std::string> describe_inputs(const Encoding& encoding, const RawRows& rows);

/// A line for each of those columns in which rows are longer than the context.
std::vector<std::string> describe_cuts(const Encoding& encoding, const RawRows& rows);

}  // namespace netkiln
