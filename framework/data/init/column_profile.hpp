#pragma once

#include <netkiln/columns.hpp>

namespace netkiln {

/// What a column is good for, judged by its values and its name.
struct ColumnProfile {
  /// `quantity` is for digits that were read as codes.
  enum class Use { feature, category, quantity, id, none };

  Use use = Use::feature;
  /// It is a date, or a number that is named like one.
  bool is_time = false;
  /// It goes up by one from row to row.
  bool counts_rows = false;
  Index filled = 0;
  /// 0 unless it holds texts or whole numbers.
  Index different = 0;

  bool repeats() const { return different > 0 && filled >= 2 * different; }
};

ColumnProfile profile_column(const Column& column, Index rows, bool is_first);

}  // namespace netkiln
