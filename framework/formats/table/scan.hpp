#pragma once

#include <functional>
#include <memory>

#include "formats/table/layout.hpp"
#include "formats/table/records.hpp"

namespace netkiln {

/// Receives the rows of one chunk of a file. Chunks are read on several threads at once.
struct RowSink {
  virtual ~RowSink() = default;

  /// The row has a cell for each column.
  virtual void add(const TableRow& row) = 0;
  /// Called on one thread, in the file's order. `progress` is about the share of the file so far.
  virtual void finish(double progress) = 0;
};

struct ScanResult {
  bool reached_end = false;
  /// Of a last row of totals that was skipped, or 0.
  Index totals_line = 0;
  /// Of the first row of empty cells that was skipped, and of the last row of data; or 0.
  Index empty_line = 0;
  Index last_line = 0;
};

/// Streams the rows of data, or with `only_start` the first megabyte of them, to new sinks.
ScanResult scan_rows(const TableLayout& layout, bool only_start,
                     const std::function<std::unique_ptr<RowSink>()>& make_sink);

}  // namespace netkiln
