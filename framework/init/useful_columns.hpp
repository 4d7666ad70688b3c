#pragma once

#include "data/prepared_data.hpp"

namespace netkiln {

/// Of the columns of a forecast's `input` that are no targets and not known ahead: those whose past
/// tells, on the validation windows, what the statistical forecast misses. The model must read
/// `statistical`.
std::vector<std::string> columns_that_help(const PreparedData& data);

}  // namespace netkiln
