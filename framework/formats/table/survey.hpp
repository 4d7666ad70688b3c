#pragma once

#include "formats/table/plan.hpp"

namespace netkiln {

/// Looks at the cells, and sets how each planned column is read. Throws InputError where they are
/// ambiguous and neither `options` nor `usual` settles it.
void survey_columns(const TableLayout& layout, bool only_start, const TableOptions& options,
                    const TableFormat& usual, TablePlan& plan);

}  // namespace netkiln
