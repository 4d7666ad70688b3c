#pragma once

#include "data/division.hpp"
#include "data/loading.hpp"
#include "data/windows/stretches.hpp"

namespace netkiln {

/// The split of each row of one of a dataset's sets.
struct StoredSet {
  /// From `source_key`.
  std::string source;
  Index rows = 0;
  /// For each stretch of rows `t`, `v` or `x` for training, validation or test, or `-` for none,
  /// and then its length if that is over 1.
  std::string splits = {};

  /// Visits the stretches that are in a split, with its number. Throws InputError.
  void for_each_stretch(
      const std::function<void(std::size_t, Index begin, Index end)>& visit) const;
};

/// How a run's files were read and divided. It is empty for a run of format 1 or 2.
struct DataRecord {
  /// Each table's, by the hash of its file.
  Entries<std::string> schemas;
  /// The dataset's training set, and its own validation and test sets, which may have no rows.
  std::vector<StoredSet> sets;

  DataRecord() = default;
  /// No row is in a split yet.
  DataRecord(const RawData& data, const std::vector<DataFile>& files);

  void store(const Division& division);
  void store(const TimeDivision& division);
  /// These throw InputError if the data has other rows than those that were divided.
  Division division_of(const RawData& data) const;
  TimeDivision time_division_of(const RawData& data) const;

  /// The texts of schema.json and split.json.
  std::string schemas_json() const;
  std::string splits_json() const;
  /// Either may be empty. `file` is for messages.
  static DataRecord from_json(const std::string& schemas, const std::string& splits,
                              const std::filesystem::path& file);
};

/// A set's source with the hash of its file in place of the path, so that the file may move.
std::string source_key(const RawRows& rows, const std::vector<DataFile>& files);

}  // namespace netkiln
