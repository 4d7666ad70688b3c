#pragma once

#include <netkiln/formats.hpp>

#include "formats/table/schema.hpp"

namespace netkiln {

/// The columns that the options choose.
TablePlan plan_table(const TableLayout& layout, const TableOptions& options,
                     const DataRequest& request);

/// A table stands for an array by having a column for each of its values, and then its targets.
void describe_as_table(RawRows& like);

/// The columns of other rows, by name or else by position, which may add to `layout.names`. Those
/// that order the rows are read only if it `needs_time`.
TablePlan plan_table_like(TableLayout& layout, const NewRows& wanted, bool needs_time);

/// Gives each column its missing marks, and what else `options.columns` states of it.
void apply_column_options(const TableOptions& options, TablePlan& plan);
/// Null if the options state nothing of this column.
const ColumnOptions* options_of(const ColumnSchema& column, const TableOptions& options);

}  // namespace netkiln
