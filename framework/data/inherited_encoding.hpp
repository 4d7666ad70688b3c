#pragma once

#include "config/experiment.hpp"
#include "data/encoding.hpp"

namespace netkiln {

/// Gives a table's inputs the encoding that the starting weights were trained with, if it has the
/// same columns, and likewise its numeric targets. Returns lines for the summary of the data.
std::vector<std::string> inherit_encoding(const Experiment& experiment, const Encoding& earlier,
                                          Encoding& encoding, std::vector<Diagnostic>& warnings);

/// The earlier encoder, with the categories or tokens that only `fitted` has after its own.
std::shared_ptr<const Encoder> extend_encoder(const std::shared_ptr<const Encoder>& earlier,
                                              const Encoder& fitted);

/// The earlier head that a head stands for: the one of its name or its target, or the only one.
const TargetEncoding* earlier_target(const Encoding& earlier, const TargetEncoding& target);

/// Whether two heads learn the same quantities.
bool are_same_numbers(const TargetEncoding& one, const TargetEncoding& other);

}  // namespace netkiln
