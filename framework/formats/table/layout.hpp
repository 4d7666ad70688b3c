#pragma once

#include <netkiln/formats.hpp>
#include <string>
#include <vector>

#include "formats/table/text_reader.hpp"
#include "formats/workbook/workbook.hpp"

namespace netkiln {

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
  /// As the file spells them. Files that were joined repeat this row.
  std::vector<std::string> header_cells;
  /// The first column has no place in the header, as R writes the names of rows.
  bool has_row_names = false;
  /// Of the first row of data.
  Index first_line = 1;
  /// "Total" is an ordinary value of the first column.
  bool total_is_data = false;
  /// The one column is prose, so a blank line or a row of only `""` is an empty text.
  bool keeps_empty_rows = false;
  /// Null unless the file is a workbook.
  std::shared_ptr<const SheetText> sheet;

  TextReader reader() const { return {path, encoding, sheet ? &sheet->lines : nullptr}; }
  /// The file, and its sheet if it has several.
  std::string title() const;
};

/// Looks at the start of the file. `given` is obeyed, and `usual` settles only what the file leaves
/// open. A row with one of the `known` names is a header.
TableLayout find_layout(const std::string& path, const TableFormat& given, const TableFormat& usual,
                        const std::vector<std::string>& known);

/// For a model whose one input is this column of prose: the layout of a file with a whole text on
/// each line, below the column's name or not. Nothing if the file is a table of more columns.
std::optional<TableLayout> layout_of_texts(const std::string& path, const std::string& encoding,
                                           const std::string& column);

/// As the option `separator` spells it.
std::string separator_name(char separator);
bool is_total_word(std::string_view cell);

}  // namespace netkiln
