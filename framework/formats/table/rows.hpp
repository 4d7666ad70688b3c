#pragma once

#include <functional>

#include "formats/table/scan.hpp"

namespace netkiln {

struct TableRows {
  RawRows rows;
  /// What was skipped or assumed.
  std::vector<std::string> notes = {};
  /// Of the last row, in all of the file's columns.
  std::vector<std::string> last_cells = {};
};

/// Reads every row as the schema says, and guesses nothing. With `take`, that gets the rows a piece
/// at a time, and none is returned. Throws InputError for a cell that does not fit.
TableRows read_table(const TableSchema& schema, const TableOptions& options,
                     const std::function<void(RawRows)>& take = {});

/// Reads the file again, or its first megabyte, and visits the line and one cell of each row that
/// read_tables gives.
using CellVisitor = std::function<void(Index line, std::string_view cell)>;
void visit_cells(const std::string& path, const TableOptions& options, const DataRequest& request,
                 Index position, bool only_start, const CellVisitor& visit);

/// The options for another file than the training one, whose spelling holds only if it is given.
/// The training file itself, which a run knows by its schema, keeps them all.
TableOptions options_for_other_file(const std::string& path, TableOptions options,
                                    const NewRows& wanted, const DataRequest& request);

}  // namespace netkiln
