#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

namespace netkiln {

/// A number as programs write it, if that is all of the text and a 32-bit float can hold it.
inline std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure == std::errc() && end == text.data() + text.size() &&
      std::abs(number) <= std::numeric_limits<float>::max()) {
    return number;
  }
  return std::nullopt;
}

inline constexpr std::array<std::string_view, 6> number_symbols{"$", "€", "£", "¥", "₹", "%"};

/// Also as people write it: 1,234.5, $12, 45%, (3.5), or with a typographic minus sign.
std::optional<double> written_number(std::string_view text, bool decimal_comma);
/// With a decimal point if that fits, and otherwise with a comma.
std::optional<double> written_number_either_way(std::string_view text);

}  // namespace netkiln
