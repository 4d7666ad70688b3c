#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/table/layout.hpp"
#include "formats/table/table.hpp"

namespace netkiln {

/// One column of a file that is read, and how.
struct ColumnPlan {
  Index position = 0;
  std::string name = {};
  /// Not set until the column's cells have been surveyed, unless something else decides it.
  std::optional<Column::Kind> kind = {};
  /// Not set while no cell has shown them, and then a cell that depends on them does not fit.
  std::optional<bool> decimal_comma = {};
  std::optional<bool> day_first = {};
};

struct TablePlan {
  /// The features, and then the targets.
  std::vector<ColumnPlan> columns;
  Index feature_count = 0;
  std::optional<Index> id;
  std::optional<Index> group;
};

/// The columns that the options choose.
TablePlan plan_table(const TableLayout& layout, const TableOptions& options,
                     const DataRequest& request);

/// The columns of another table, by name or else by position, which may add to `layout.names`.
TablePlan plan_table_like(TableLayout& layout, const TableSchema& schema);

}  // namespace netkiln
