#pragma once

#include <array>
#include <functional>
#include <memory>

#include "formats/table/records.hpp"
#include "formats/table/schema.hpp"

namespace netkiln {

/// Receives the rows of one chunk of a file. Chunks are read on several threads at once.
struct RowSink {
  virtual ~RowSink() = default;

  /// The row has a cell for each column.
  virtual void add(const TableRow& row) = 0;
  /// The row has too few or too many cells. Returns whether the sink takes it all the same.
  virtual bool add_uneven(const TableRow& /*row*/) { return false; }
  /// Called on one thread, in the file's order. `progress` is about the share of the file so far.
  virtual void finish(double progress) = 0;
};

/// How many lines were of some sort, and the first of them.
struct Lines {
  Index count = 0;
  Index first = 0;
  /// The first filled cell of that one.
  std::string label;

  void add(Index line, Index more = 1, std::string_view cell = {}) {
    if (count == 0) {
      first = line;
      label = cell;
    }
    count += more;
  }
};

struct ScanResult {
  bool reached_end = false;
  /// Those that the layout skips, for each reason.
  std::array<Lines, SkippedRows::reasons> skipped;
  /// Skipped too: rows of empty cells, the header again, and comments.
  Lines empty;
  Lines headers;
  Lines comments;
  Lines stray_quotes;
  /// Of the last row of data, or 0.
  Index last_line = 0;
  std::vector<std::string> last_cells;
};

/// Streams the rows of data, or with `only_start` the first megabyte of them, to new sinks.
ScanResult scan_rows(const TableLayout& layout, bool only_start,
                     const std::function<std::unique_ptr<RowSink>()>& make_sink);

}  // namespace netkiln
