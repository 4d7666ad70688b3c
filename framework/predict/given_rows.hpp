#pragma once

#include "predict/given_cells.hpp"

namespace netkiln {

/// Makes columns in memory into the rows that a dataset would have read from a file. It keeps what
/// it can from call to call, since a server makes the same one again and again.
class GivenRows {
 public:
  /// The predictor must outlive it.
  explicit GivenRows(const Predictor& predictor);

  /// Finds each input among the columns, which must last until the next call. Throws InputError.
  void match(std::span<const TypedColumn> columns);
  /// Reads some of their rows. Returns whether those differ from the last ones in nothing but their
  /// count and the values in their cells, and have only texts that the model knows.
  bool read(Index first, Index count);
  const RawRows& rows() const { return rows_; }

 private:
  void find_names(std::span<const TypedColumn> columns);
  void cut_array(const TypedColumn& array);

  std::vector<GivenCells> cells_;
  RawRows rows_{.source = given_source};
  /// Of the last columns that were matched, and for each input the position of its own.
  std::vector<std::string> names_;
  std::vector<Index> positions_;
  /// One for each input.
  std::vector<TypedColumn> matched_;
};

/// The name by which a caller gives this column.
const std::string& input_name(const Column& column);

}  // namespace netkiln
