#pragma once

#include "formats/table/plan.hpp"
#include "formats/typed/typed_column.hpp"

namespace netkiln {

/// Its names, for the plan.
TableLayout layout_of(const TypedTable& table);

/// Copies the planned columns. Each is of the kind that its type says, unless the plan asks for
/// another, and no row is skipped. Throws InputError.
RawRows read_typed_rows(const TypedTable& table, const TablePlan& plan,
                        const TableOptions& options);

/// The columns that the options choose.
RawRows read_typed_table(const TypedTable& table, const TableOptions& options,
                         const DataRequest& request);

/// The columns that `wanted` has, with their pictures. If it takes them, none is returned.
RawRows read_typed_like(const TypedTable& table, const NewRows& wanted, const TableOptions& options,
                        const DataRequest& request, RawData& data);

/// As `read_tables` and `read_series` read a file for a trained model.
RawData read_given_table(const TypedTable& table, const TableOptions& options,
                         const DataRequest& request);
RawData read_given_series(const TypedTable& table, const SeriesOptions& options,
                          const DataRequest& request);

}  // namespace netkiln
