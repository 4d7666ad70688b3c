#include "formats/numbers.hpp"

#include <algorithm>
#include <array>

#include "formats/spelling.hpp"

namespace netkiln {
namespace {

constexpr std::size_t longest_written_number = 64;

/// Removes the marks between thousands, unless they are anywhere else.
bool remove_grouping(std::string& text, char mark) {
  const std::string marks{mark, ' ', '\''};
  const std::size_t first = text.find_first_of(marks);
  if (first == std::string::npos) {
    return true;
  }
  if (first == 0 || first > 3 || text.find_first_not_of("0123456789") != first || text[0] == '0') {
    return false;
  }
  const char used = text[first];
  for (std::size_t at = first; at < text.size() && text[at] == used; at += 3) {
    text.erase(at, 1);
    if (std::min(text.find_first_not_of("0123456789", at), text.size()) != at + 3) {
      return false;
    }
  }
  return text.find_first_of(marks) == std::string::npos;
}

bool remove_prefix(std::string_view& text, std::string_view part) {
  const bool found = text.starts_with(part);
  text = found ? trimmed(text.substr(part.size())) : text;
  return found;
}

bool remove_suffix(std::string_view& text, std::string_view part) {
  const bool found = text.ends_with(part);
  text = found ? trimmed(text.substr(0, text.size() - part.size())) : text;
  return found;
}

bool remove_minus(std::string_view& text) {
  if (text.starts_with('(') && remove_suffix(text, ")")) {
    return remove_prefix(text, "(");
  }
  return remove_prefix(text, "-") || remove_prefix(text, "−") || remove_suffix(text, "-");
}

}  // namespace

std::optional<double> written_number(std::string_view text, bool decimal_comma) {
  if (text.size() > longest_written_number) {
    return plain_number(text);
  }
  // Most numbers are plain but for their decimal mark.
  std::array<char, longest_written_number> swapped{};
  std::ranges::transform(text, swapped.begin(), [decimal_comma](char c) {
    return decimal_comma && (c == ',' || c == '.') ? static_cast<char>(',' + '.' - c) : c;
  });
  if (const std::optional<double> number = plain_number({swapped.data(), text.size()})) {
    return number;
  }
  const std::string plain = folded(text);
  std::string_view rest = plain;
  bool negative = remove_minus(rest);
  for (const std::string_view symbol : number_symbols) {
    if (remove_prefix(rest, symbol) || remove_suffix(rest, symbol)) {
      negative = negative || remove_minus(rest);
      break;
    }
  }
  std::string digits(rest);
  if (digits.starts_with('-') || !remove_grouping(digits, decimal_comma ? '.' : ',')) {
    return std::nullopt;
  }
  std::ranges::replace(digits, ',', '.');
  const std::optional<double> number = plain_number(digits);
  return number && negative ? -*number : number;
}

std::optional<double> written_number_either_way(std::string_view text) {
  const std::optional<double> with_point = written_number(text, false);
  return with_point ? with_point : written_number(text, true);
}

}  // namespace netkiln
