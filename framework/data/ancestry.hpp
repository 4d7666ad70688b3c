#pragma once

#include "data/data_record.hpp"

namespace netkiln {

/// A run that a model's starting weights come from.
struct Ancestor {
  /// Its sections `dataset` and `split`, unchecked.
  Value dataset;
  Value split;
  Encoding encoding;
  std::vector<DataFile> files;
  DataRecord record = {};
};

/// The earliest first. The last one saved the weights.
using Ancestry = std::vector<Ancestor>;

/// The rows of `data` that an ancestor was trained on, as far as the files' hashes show it.
SeenRows seen_rows(const Ancestry& ancestry, const Experiment& experiment, const RawData& data,
                   const std::vector<DataFile>& files, std::vector<Diagnostic>& warnings);

/// Gives a table's inputs the encoding that the weights were trained with, if it has the same
/// columns, and likewise its numeric targets. Returns a warning if it has other columns.
std::optional<Diagnostic> inherit_encoding(const Encoding& earlier, Encoding& encoding);

/// The earlier head that a head stands for: the one of its name or its target, or the only one.
const TargetEncoding* earlier_target(const Encoding& earlier, const TargetEncoding& target);

/// Whether two heads learn the same quantities.
bool are_same_numbers(const TargetEncoding& one, const TargetEncoding& other);

}  // namespace netkiln
