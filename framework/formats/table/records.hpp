#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "formats/table/text_reader.hpp"

namespace netkiln {

struct TableRow {
  Index line;
  /// Without quotes or the spaces around them.
  std::span<const std::string_view> cells;
  /// The chunk's text below this row.
  std::string_view rest;
};

/// Visits each row that has a filled cell. A space as the separator means any run of blanks.
/// Returns the text of a last row whose quote is still open. `visit_empty` gets the line of each
/// row that has cells, but only empty ones.
TextChunk split_rows(const TextChunk& chunk, char separator,
                     const std::function<void(const TableRow&)>& visit,
                     const std::function<void(Index)>& visit_empty = {});

}  // namespace netkiln
