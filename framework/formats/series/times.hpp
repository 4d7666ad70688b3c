#pragma once

#include <functional>
#include <netkiln/columns.hpp>
#include <netkiln/error.hpp>

namespace netkiln {

/// Makes the error for a mistake in one row of a table, with its line.
using RowError = std::function<InputError(Index row, std::string message, std::string hint)>;

/// Gives the role `order` to the inputs that tell a table's time: a date with any time of day, or
/// columns that are named year, month, day and so on, or one that is named like a time.
void find_time_columns(RawRows& rows);

/// The columns with the role `order`, as one of dates or of numbers. Throws InputError.
Column joined_time(const RawRows& rows, const RowError& refuse);

}  // namespace netkiln
