#pragma once

#include "formats/table/plan.hpp"

namespace netkiln {

/// Reads every row as the surveyed plan says. Throws InputError for a cell that does not fit it.
TableFile read_planned_rows(const TableLayout& layout, const TablePlan& plan,
                            const TableOptions& options);

}  // namespace netkiln
