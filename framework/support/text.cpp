#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace netkiln {
namespace {

std::size_t cell_width(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

std::string with_commas(Index count) {
  std::string text = std::to_string(count);
  const Index first_digit = count < 0 ? 1 : 0;
  for (Index at = std::ssize(text) - 3; at > first_digit; at -= 3) {
    text.insert(at, 1, ',');
  }
  return text;
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB", "EB"};
  if (bytes < 999.5) {
    return fmt::format("{:.0f} B", bytes);
  }
  std::size_t unit = 0;
  for (bytes /= 1000; bytes >= 999.95 && unit + 1 < units.size(); bytes /= 1000) {
    ++unit;
  }
  return fmt::format("{:.1f} {}", bytes, units.at(unit));
}

std::string format_seconds(double seconds) {
  if (seconds < 9.95) {
    return fmt::format("{:.{}f} s", seconds, seconds < 0.995 ? 2 : 1);
  }
  const double whole = std::round(seconds);
  if (whole < 60) {
    return fmt::format("{:.0f} s", whole);
  }
  if (whole < 3600) {
    return fmt::format("{:.0f} min {:02.0f} s", std::floor(whole / 60), std::fmod(whole, 60));
  }
  const double minutes = std::round(seconds / 60);
  return fmt::format("{:.0f} h {:02.0f} min", std::floor(minutes / 60), std::fmod(minutes, 60));
}

std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         const std::string& alignment) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], cell_width(row[i]));
    }
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - cell_width(row[i]), ' ');
      line += i < alignment.size() && alignment[i] == 'r' ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table += line + '\n';
  }
  return table;
}

}  // namespace netkiln
