#pragma once

#include <netkiln/formats.hpp>
#include <string>
#include <vector>

#include "formats/table/schema.hpp"

namespace netkiln {

struct SampleRow {
  Index line;
  std::vector<std::string> cells;
  bool starts_with_quote = false;
};

/// A file's first rows, split by one separator.
struct TableSample {
  char separator = ',';
  std::vector<SampleRow> rows = {};
  /// The commonest count of cells, and how many rows have it.
  Index width = 1;
  Index regular_rows = 0;
  /// The lines above the rows that start with `#`, `%` or `//`.
  Index comment_lines = 0;
  /// The last of those without its mark, which may name the columns.
  SampleRow last_comment = {};
};

/// Splits by the given separator, or else by the one that makes the most regular table. The
/// lines that `given` skips are left out.
TableSample sample_table(TextChunk start, const TableFormat& given, const TableFormat& usual);

}  // namespace netkiln
