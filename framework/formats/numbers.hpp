#pragma once

#include <optional>
#include <string_view>

namespace netkiln {

/// A number as programs write it, if that is all of the text and a 32-bit float can hold it.
std::optional<double> plain_number(std::string_view text);

/// Also as people write it: 1,234.5, $12, 45%, (3.5), or with a typographic minus sign.
std::optional<double> written_number(std::string_view text, bool decimal_comma);

}  // namespace netkiln
