#pragma once

#include <optional>

#include "formats/sniff/column_profile.hpp"

namespace netkiln {

struct TimeOrder {
  /// Of one column, or of several such as year and month.
  std::vector<std::string> names;
  /// "", " nearly", or " within each 'store'".
  std::string how = {};
};

/// The times that the rows follow, forwards or backwards, if there are any.
std::optional<TimeOrder> find_time_order(const RawRows& rows,
                                         const std::vector<ColumnProfile>& profiles);

}  // namespace netkiln
