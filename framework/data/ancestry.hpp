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

}  // namespace netkiln
