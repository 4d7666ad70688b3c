#pragma once

#include <functional>
#include <netkiln/columns.hpp>
#include <netkiln/error.hpp>

namespace netkiln {

/// Makes the error for a mistake in one row of a table, with its line.
using RowError = std::function<InputError(Index row, std::string message, std::string hint)>;

/// Gives the role `order` to the inputs that tell a table's time: a date with any time of day, or
/// columns that are named year, month, day and so on, or one that is named like a time. For
/// `steps: time`, which `is_calendar` says, months may be words, and weeks count too.
void find_time_columns(RawRows& rows, bool is_calendar);

/// The columns with the role `order`, as one of dates or of numbers. Throws InputError.
Column joined_time(const RawRows& rows, bool is_calendar, const RowError& refuse);

bool is_named_like_time(const std::string& name);
/// Whether it is named like a date, and has a spreadsheet's counts of days.
bool has_serial_dates(const Column& column, Index rows);
/// Whether Jan-10, Jan-11 and so on are more likely days than months.
bool are_days_without_year(const std::vector<std::string>& cells);

/// A note for a table in which no time was found. With `looks_closer` it names a column that may
/// be the time, or throws InputError if that is named so.
std::string explain_lack_of_time(const RawRows& rows, bool looks_closer);

}  // namespace netkiln
