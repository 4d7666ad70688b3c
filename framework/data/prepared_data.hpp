#pragma once

#include "data/ancestry.hpp"
#include "data/data_record.hpp"

namespace netkiln {

struct PreparedData {
  Encoding encoding;
  /// `train`, then `validation` and `test` if there are such rows. After a split that shares rows
  /// with training comes the rest of it, as `validation_unseen` or `test_unseen`.
  Entries<std::shared_ptr<const Split>> splits;
  std::vector<DataFile> files;
  Ancestry ancestry;
  DataRecord record;
  /// Lines that say what was read and what was made of it.
  std::vector<std::string> summary;
  std::vector<Diagnostic> warnings;
  /// With `keeps_last_rows`: the set that the last split is drawn from, as the dataset gave it.
  RawRows last_rows = {};
  /// What is computed from these rows may be taken from the cache, and kept there.
  bool uses_cache = true;

  /// Null if there is no split of that name.
  const Split* find(std::string_view name) const;
  const Split& train() const { return *splits.front().second; }
};

struct DataOptions {
  /// Where a dataset that finds its own files looks first.
  std::vector<std::filesystem::path> folders = {};
  /// The runs that `model.weights` comes from.
  Ancestry ancestry = {};
  /// A stored run's, to be used in place of fitting one.
  const Encoding* encoding = nullptr;
  bool keeps_last_rows = false;
  /// A stored run's, to be used in place of sniffing and dividing.
  DataRecord record = {};
  /// A stored run's, of which only the `bpe` models are used. Another SentencePiece may learn
  /// others.
  const Encoding* tokenizers = nullptr;
  /// If false, nothing is taken from the cache, or put there.
  bool uses_cache = true;
  /// As in DataRequest.
  Entries<std::string> image_roots = {};
};

/// Loads, splits and fits the experiment's dataset, with targets as its losses read them.
PreparedData prepare_data(const Experiment& experiment, const DataOptions& options = {});

/// Experiments with the same key get the same data.
std::string data_key(const Experiment& experiment);

}  // namespace netkiln
