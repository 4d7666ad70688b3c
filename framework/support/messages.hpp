#pragma once

#include <netkiln/error.hpp>
#include <netkiln/shape.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// "file:line: error: message". Line 0 means the whole file.
InputError file_error(const std::string& file, Index line, std::string message,
                      std::string hint = {});

/// Text from a data file as one short line that is safe on a terminal.
std::string shown(std::string_view text);
/// The same in quotes.
std::string in_quotes(std::string_view text);
/// "'a', 'b', 'c' and 12 more".
std::string some_of(const std::vector<std::string>& texts, std::size_t most = 5);
/// "1 row", "1,200 rows".
std::string counted(Index count, const std::string& one, const std::string& many = {});

/// Refuses data for which neither the memory nor the disk has room.
void require_memory(double bytes, const std::string& file);

}  // namespace netkiln
