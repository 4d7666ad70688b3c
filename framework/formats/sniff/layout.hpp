#pragma once

#include "formats/table/schema.hpp"

// The first phases of sniffing: the dialect, and then the header.

namespace netkiln {

inline constexpr Index most_columns = 100'000;

/// Looks at the start of the file. `given` is obeyed, and `usual` settles only what the file leaves
/// open. A row with one of the `known` names is a header. A table that `is_series` may have rows
/// that end early.
TableLayout sniff_layout(const std::string& path, const TableFormat& given,
                         const TableFormat& usual, const std::vector<std::string>& known,
                         bool is_series = false);

/// For a model whose one input is this column of prose: the layout of a file with a whole text on
/// each line, below the column's name or not. Nothing if the file is a table of more columns.
std::optional<TableLayout> layout_of_texts(const std::string& path, const std::string& encoding,
                                           const std::string& column);

bool holds_json_records(const std::string& path);
/// Gives the layout a column for each key of any record.
void sniff_json_keys(TableLayout& layout, const std::vector<std::string>& known);

}  // namespace netkiln
