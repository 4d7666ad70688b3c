#pragma once

#include <optional>
#include <string_view>

namespace netkiln {

/// Empty, NA, N/A, NaN, null, ? or a spreadsheet's error, in any letter case.
bool is_missing_text(std::string_view cell);
/// Also what could be a category among texts, but not among numbers: None, a dash or a dot.
bool is_missing_number(std::string_view cell);

/// Days since 1970 in UTC, for a date with or without a time. `day_first` decides 01/02/2024.
std::optional<double> written_date(std::string_view cell, bool day_first);

/// A number or a date, in any of their spellings.
bool is_quantity(std::string_view cell);

}  // namespace netkiln
