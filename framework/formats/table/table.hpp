#pragma once

#include <netkiln/formats.hpp>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

struct TableFile {
  Examples examples;
  /// As it was given or found. `decimal` and `dates` are set only if a cell depends on them.
  TableFormat format;
  std::vector<std::string> notes;
};

/// The columns of a table that was read before, which another file must have too.
struct TableSchema {
  std::vector<Column> columns;
  std::vector<std::string> target_names;
  std::string id_name;
  std::vector<std::string> file_columns;
  /// How to read the targets. Without this they need not be there.
  std::optional<TargetKind> targets;
};

/// Without `request.reads`, the target is text or numbers as its cells are.
TableFile read_table(const std::string& path, const TableOptions& options,
                     const DataRequest& request);

/// This file may be spelled otherwise than the first, so the first one's format, `usual`, settles
/// only what is ambiguous. Of `options`, the format, `missing` and `labels` are used.
TableFile read_table_like(const std::string& path, const TableSchema& schema,
                          const TableOptions& options, const TableFormat& usual);

/// A test set for a table that has been read.
TableFile read_test_table(const std::string& path, const TableFile& train,
                          const TableOptions& options);

}  // namespace netkiln
