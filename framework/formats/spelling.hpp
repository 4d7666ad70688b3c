#pragma once

#include <string>
#include <string_view>

namespace netkiln {

/// Without the spaces around it, no-break spaces among them.
std::string_view trimmed(std::string_view text);
bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);

/// One spelling for texts that look the same: accents composed, and no-break spaces made plain.
std::string canonical_text(std::string_view text);
/// In lower case, with typographic forms such as full-width digits made plain.
std::string folded(std::string_view text);
/// What two spellings of a name share: "Body Mass (g)" and "body_mass_g" give the same.
std::string name_key(std::string_view name);

/// Text as a CSV cell. One that starts like a formula gets an apostrophe, or a spreadsheet runs it.
std::string csv_cell(std::string text);

void replace_every(std::string& text, std::string_view part, std::string_view replacement);

}  // namespace netkiln
