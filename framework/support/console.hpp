#pragma once

#include <netkiln/host.hpp>
#include <string>
#include <string_view>

namespace netkiln {

/// For the program's start. Without it, standard error is left alone, and only a Caller is told.
void use_standard_error();

/// Hides notes and progress bars. Warnings still show.
void set_quiet(bool quiet);
bool is_quiet();

/// A line on standard error as it is, above any progress bar, also when quiet.
void print_above_bar(const std::string& line);

/// The width of the terminal behind descriptor 1 or 2, or 0 if that is not a terminal.
int terminal_columns(int descriptor);

/// Text from a file with its control characters replaced, so that it cannot steer a terminal.
/// Line ends stay.
std::string printable(std::string_view text);

}  // namespace netkiln
