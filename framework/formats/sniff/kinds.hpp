#pragma once

#include <span>

#include "formats/table/schema.hpp"

// The last phases of sniffing: each column's kind, unit and spelling, and then its missing marks.

namespace netkiln {

/// Looks at the cells, and sets how each planned column is read. Throws InputError where they are
/// ambiguous and neither `options` nor `usual` settles it.
void sniff_kinds(const TableLayout& layout, bool only_start, const TableOptions& options,
                 const TableFormat& usual, TablePlan& plan);
/// The same for one column that is in no file, from its different texts.
void sniff_kind(std::span<const std::string> texts, const TableOptions& options,
                const std::string& source, ColumnSchema& column);

/// Among codes such as EU and AS, NA is North America or Namibia.
bool are_codes_like_na(const std::vector<std::string>& texts);
/// Whether that is a question for this column.
bool may_keep_na(const ColumnSchema& column);
void sniff_missing_marks(const TableLayout& layout, bool only_start, TablePlan& plan);

}  // namespace netkiln
