#pragma once

#include <string>

#include "report/columns.hpp"

namespace netkiln {

/// A row for each group, with every digit. Unless columns are chosen, it has every metric.
std::string study_csv(const Study& study, const TableChoice& choice);

}  // namespace netkiln
