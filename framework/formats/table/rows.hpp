#pragma once

#include <functional>

#include "formats/table/plan.hpp"

namespace netkiln {

/// Reads every row as the surveyed plan says, and adds to `notes` what it skipped or assumed. With
/// `take`, that gets the rows a piece at a time, and none is returned. Throws InputError for a cell
/// that does not fit the plan.
RawRows read_planned_rows(const TableLayout& layout, const TablePlan& plan,
                          const TableOptions& options, std::vector<std::string>& notes,
                          const std::function<void(RawRows)>& take = {});

/// The line of each row that read_tables gives. It reads the file again, so it is for messages.
std::vector<Index> lines_of_rows(const std::string& path, const TableOptions& options,
                                 const DataRequest& request);

}  // namespace netkiln
