#pragma once

#include "formats/table/rows.hpp"

// The phase of sniffing that finds totals among the data, and notes below it.

namespace netkiln {

/// Adds them to `layout.skipped`. With `only_start`, it reads on only if the start has totals.
/// Returns whether it saw every row.
bool sniff_skipped_rows(TableLayout& layout, const TableOptions& options, bool only_start);

/// For a table whose start had none: whether its first or last row may be one.
bool may_have_skipped_rows(const TableRows& read);

}  // namespace netkiln
