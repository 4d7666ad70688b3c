#pragma once

#include <netkiln/dataset.hpp>

namespace netkiln {

/// What a column is good for, judged by its values and its name.
struct ColumnProfile {
  enum class Use { feature, category, id, none };

  Use use = Use::feature;
  /// 1 if it is a time that only rises from row to row, -1 if it only falls, and otherwise 0.
  int time_order = 0;
};

ColumnProfile profile_column(const Examples& table, Index column);

}  // namespace netkiln
