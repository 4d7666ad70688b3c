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

/// How many lines were of some sort, and the first of them.
struct Lines {
  Index count = 0;
  Index first = 0;

  void add(Index line, Index more = 1) {
    first = count == 0 ? line : first;
    count += more;
  }
};

struct ScanResult {
  bool reached_end = false;
  /// Skipped: a last row of totals, rows of empty cells, the header again, and comments.
  Lines totals;
  Lines empty;
  Lines headers;
  Lines comments;
  Lines stray_quotes;
  /// Of the last row of data, or 0.
  Index last_line = 0;
};

/// Streams the rows of data, or with `only_start` the first megabyte of them, to new sinks.
ScanResult scan_rows(const TableLayout& layout, bool only_start,
                     const std::function<std::unique_ptr<RowSink>()>& make_sink);

}  // namespace netkiln
