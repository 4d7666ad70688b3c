#pragma once

#include "formats/series/calendar.hpp"

namespace netkiln {

/// What `read_series` found of a table, and was told of its windows. `Timeline::layout` has it as
/// JSON.
struct SeriesLayout {
  TimeStep step = {};
  /// Each row is one step of time, and absent steps have rows too. Otherwise rows are the table's.
  bool is_grid = false;
  /// The table has a series in each row.
  bool is_wide = false;
  /// The columns that name a series, that are known ahead, and that never change within a series.
  std::vector<std::string> ids = {};
  std::vector<std::string> known = {};
  std::vector<std::string> constant = {};

  /// The times are in UTC, and not on the local clock. Where the table has time zones, a second
  /// column with the role `order` has each row's offset in minutes.
  bool is_universal = false;
  /// How the table writes its times: with a T before the hour, with Z for UTC, or as a
  /// spreadsheet's count of days.
  bool has_t = false;
  bool has_z = false;
  bool is_serial = false;

  /// As the options say: each window has its own scale; a window may reach before its series'
  /// start; what has never been negative is not forecast so; and the most training windows of a
  /// series, or 0.
  bool scales_windows = false;
  bool pads = false;
  bool keeps_sign = false;
  Index origins = 0;

  std::string to_json() const;
  /// Throws std::exception if the JSON is damaged.
  static SeriesLayout from_json(const std::string& json);
  /// Also for the rows of a dataset that does not use `read_series`.
  static SeriesLayout of(const RawRows& rows);
};

/// The values of the columns that name the series of this row, or nothing.
std::string series_name(const RawRows& rows, Index row);
/// The row after the last value of a series, by its number.
Index end_of_series(const RawRows& rows, std::size_t series);
/// The number of the series that has this row.
std::size_t series_of_row(const RawRows& rows, Index row);

}  // namespace netkiln
