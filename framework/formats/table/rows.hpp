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

/// The line of each row that read_tables gives. It reads the file again, so it is for messages.
std::vector<Index> lines_of_rows(const std::string& path, const TableOptions& options,
                                 const DataRequest& request);

}  // namespace netkiln
