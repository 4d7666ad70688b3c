#pragma once

#include <netkiln/formats.hpp>

#include "formats/typed/typed_column.hpp"

namespace netkiln {

/// A table with a series in each row and a column for each step, as one with a row for each value.
struct WideTable {
  RawData data;
  /// Unless the steps are only numbered. Times with a zone have its offset in minutes.
  std::optional<Column> time;
  LongArray<float> offsets;
  /// The first row that each of the table's own has become.
  std::vector<Index> starts;
  /// Those that it was read with.
  TableOptions options;
  std::vector<std::string> found_ids;
};

/// Nothing if the table has a row for each step. `given` is null for a file. Throws InputError.
std::optional<WideTable> read_wide_table(const std::string& path, const TypedTable* given,
                                         const SeriesOptions& options, const DataRequest& request);

}  // namespace netkiln
