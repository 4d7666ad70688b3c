#pragma once

#include <netkiln/shape.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// "1,234,567".
std::string with_commas(Index count);
/// "12.3 MB".
std::string format_bytes(double bytes);
/// "0.42 s", "12 s", "3 min 05 s".
std::string format_seconds(double seconds);

/// Lines of aligned columns. `alignment` has an `l` or an `r` for each column.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         const std::string& alignment);

}  // namespace netkiln
