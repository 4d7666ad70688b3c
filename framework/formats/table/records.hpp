#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "formats/table/text_reader.hpp"

namespace netkiln {

/// As a separator, a space stands for any run of blanks, and this for any run of tabs.
inline constexpr char runs_of_tabs = '\v';
/// As a separator: each line is one cell, and no quote reaches past its end.
inline constexpr char whole_lines = '\x1E';
/// The same, but every quote is text.
inline constexpr char plain_lines = '\x1D';

struct TableRow {
  Index line;
  /// Without quotes or the spaces around them.
  std::span<const std::string_view> cells;
  /// The chunk's text from the start of this row, and from its end.
  std::string_view text;
  std::string_view rest;
  /// A cell starts with a quote that does not enclose it, and so is a part of its text.
  bool has_stray_quote;
};

/// Visits each row that has a filled cell. `width` is how many cells a row should have, or 0 if
/// that is not known. Unless the chunk is the last, a final row whose quote is still open is not
/// visited, but returned. `visit_empty` gets the line of each row that has only empty cells,
/// and with `blank_is_row` each blank line too.
TextChunk split_rows(const TextChunk& chunk, char separator, Index width,
                     const std::function<void(const TableRow&)>& visit,
                     const std::function<void(Index)>& visit_empty = {}, bool blank_is_row = false);

}  // namespace netkiln
