#pragma once

#include <netkiln/formats.hpp>
#include <optional>
#include <string>
#include <vector>

#include "formats/table/cells.hpp"
#include "formats/table/text_reader.hpp"
#include "formats/workbook/workbook.hpp"

// All that the reader is told of a table. What the options leave open comes from formats/sniff.

namespace netkiln {

/// Lines that hold no data, from the first to the last.
struct SkippedRows {
  enum class Reason { stated, units, total, note };
  static constexpr std::size_t reasons = 4;

  Index first = 0;
  Index last = 0;
  Reason reason = Reason::stated;
};

/// Where a file's table starts, and how its rows divide.
struct TableLayout {
  std::string path;
  std::string encoding;
  char separator = ',';
  bool has_header = false;
  /// One for each column; `column_<n>` where the file has no name for it.
  std::vector<std::string> names;
  /// How many cells a row has, with the empty ones after the last column.
  Index cell_count = 0;
  /// With the comments.
  Index title_rows = 0;
  /// The rows of names and units as the file spells them. Files that were joined repeat them.
  std::vector<std::vector<std::string>> header_rows;
  /// The first column has no place in the header, as R writes the names of rows.
  bool has_row_names = false;
  /// The first line after the names.
  Index first_line = 1;
  /// In the file's order. None overlaps another.
  std::vector<SkippedRows> skipped;
  /// The one column is prose, so a blank line or a row of only `""` is an empty text.
  bool keeps_empty_rows = false;
  /// Null unless the file is a workbook.
  std::shared_ptr<const SheetText> sheet;
  /// Empty unless the file is JSON: the key of each column.
  std::vector<std::string> keys;
  /// Each row is a series, and the cells after its end may be left out.
  bool has_short_rows = false;

  TextReader reader() const { return {path, encoding, sheet ? &sheet->lines : nullptr}; }
  /// The file, and its sheet if it has several.
  std::string title() const;
};

/// One column of a file that is read, and how.
struct ColumnSchema {
  /// What a text column is read for.
  enum class Purpose { categories, indices, pictures };

  Index position = 0;
  std::string name = {};
  Column::Role role = Column::Role::input;
  /// Not set until the column's cells have been surveyed, unless something else decides it.
  std::optional<Column::Kind> kind = {};
  /// The column is not text, whatever its cells look like.
  bool is_quantity = false;
  /// Its first cells decided its kind, so one that would have changed it does not fit.
  bool is_guessed = false;
  /// Not set while no cell has shown them, and then a cell that depends on them does not fit.
  std::optional<bool> decimal_comma = {};
  std::optional<bool> day_first = {};
  std::optional<int> first_year = {};
  std::string unit = {};
  /// Its values need 64 bits.
  bool is_wide = false;
  /// For a trained model: the texts that it knows.
  const std::vector<std::string>* known = nullptr;
  Purpose purpose = Purpose::categories;
  /// For a trained model's pictures: the column that they are to be like.
  const Column* like = nullptr;
  /// As the option `missing` lists them.
  std::vector<std::string> missing = {};
  /// It holds codes such as EU, so NA is one of them.
  bool keeps_na = false;
  /// Its prose keeps its spelling.
  bool is_verbatim = false;
};

using TablePlan = std::vector<ColumnSchema>;

/// One for each column.
std::vector<MissingMarks> missing_marks(const TablePlan& plan);

struct TableSchema {
  TableLayout layout;
  TablePlan columns;
};

/// The schema as a run stores it, with the `options` that it was found under.
std::string schema_json(const TableSchema& schema, const TableOptions& options);
/// A stored schema for the file at `path`. Nothing if it was found under other options.
std::optional<TableSchema> stored_schema(const std::string& json, const std::string& path,
                                         const TableOptions& options);

/// As the option `separator` spells it, and back.
std::string separator_name(char separator);
char separator_of(const std::string& name);

/// The one of `ranges` that has this line, or null. They are ordered as `TableLayout::skipped` is.
const SkippedRows* range_with(const std::vector<SkippedRows>& ranges, Index line);
/// The lines that the option `skip_rows` lists, or with `negated` those that it has after `not`.
std::vector<SkippedRows> stated_lines(const std::vector<std::string>& option, bool negated);

}  // namespace netkiln
