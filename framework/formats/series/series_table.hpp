#pragma once

#include <netkiln/formats.hpp>

#include "formats/series/series_layout.hpp"
#include "formats/typed/typed_column.hpp"

namespace netkiln {

/// A table of series from a file or from memory, with a row for each value in the table's order.
class SeriesTable {
 public:
  /// `given` is null for a file. It and `path` must outlive this. Throws InputError.
  SeriesTable(const std::string& path, const TypedTable* given, SeriesOptions series_options,
              const DataRequest& request);

  InputError refuse(Index row, std::string message, std::string hint) const;
  Index line_of(Index row) const;
  /// Gives the found option a line in `init`'s experiment.
  void record(const std::string& option, const std::vector<std::string>& names,
              const std::string& comment = {});

  SeriesOptions options;
  /// Its columns have none with the role `order`.
  RawData data;
  SeriesLayout layout;
  /// Dates with a zone are in UTC, and each row then has its zone's offset in minutes.
  std::optional<Column> time;
  LongArray<float> offsets;

 private:
  void ask_for_new_rows(const NewRows& wanted);
  void read_long();
  void read_rows();
  void read_zones(const Column& column);

  const std::string& path_;
  const TypedTable* given_;
  DataRequest request_{{{"", TargetKind::numbers}}};
  NewRows wanted_;
  /// Of a table that was wide: the first row that each of its own became.
  std::vector<Index> melted_starts_;
};

}  // namespace netkiln
