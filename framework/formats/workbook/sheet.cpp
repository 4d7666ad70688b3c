#include "formats/workbook/sheet.hpp"

#include <algorithm>

#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr int sheet_rows = 1 << 20;
constexpr int sheet_columns = 1 << 14;

}  // namespace

Sheet::Sheet(const std::string& workbook, const std::string& part_name, const CellValues& values)
    : workbook_(workbook) {
  XmlPart part(workbook, part_name);
  if (!part.exists()) {
    throw part.damage("this sheet is missing");
  }
  // The first cell of each merged range, and its last row.
  std::vector<std::pair<Address, int>> merges;
  for (int row = -1; part.next();) {
    if (part.name() == "row" && part.depth() == 2) {
      const std::string number = part.attribute("r");
      row = address_of('A' + (number.empty() ? std::to_string(row + 2) : number), part).first;
      read_row(part, row, values);
    } else if (part.name() == "mergeCell") {
      const std::string range = part.attribute("ref");
      const std::size_t colon = range.find(':');
      merges.emplace_back(address_of(range.substr(0, colon), part),
                          address_of(range.substr(colon + 1), part).first);
    }
  }
  fill_down(merges);
}

Sheet::Address Sheet::address_of(std::string_view reference, const XmlPart& part) {
  std::size_t letters = 0;
  int column = 0;
  for (; letters < std::min<std::size_t>(reference.size(), 3) && reference[letters] >= 'A' &&
         reference[letters] <= 'Z';
       ++letters) {
    column = column * 26 + (reference[letters] - 'A' + 1);
  }
  const Index row = position_in(reference.substr(letters));
  if (row < 1 || row > sheet_rows || column < 1 || column > sheet_columns) {
    throw part.damage("no sheet has a cell " + in_quotes(reference));
  }
  return {static_cast<int>(row - 1), column - 1};
}

void Sheet::require_size(std::size_t cells, std::size_t bytes) const {
  if (cells > 50'000'000 || bytes > std::size_t{1} << 30U) {
    throw file_error(workbook_, 0,
                     "the sheet passes the limit of 50 million cells or 1 GiB of text",
                     "delete any stray cells far from the table, or save it as CSV");
  }
}

void Sheet::read_row(XmlPart& part, int row, const CellValues& values) {
  int column = -1;
  for (const int depth = part.depth(); part.next_within(depth);) {
    if (part.name() != "c") {
      continue;
    }
    const std::string reference = part.attribute("r");
    column = reference.empty() ? column + 1 : address_of(reference, part).second;
    if (const std::string text = values.read(part, row + 1); !trimmed(text).empty()) {
      require_size(cells_.size(), texts_.size() + text.size());
      cells_.push_back({{row, column},
                        static_cast<std::uint32_t>(texts_.size()),
                        static_cast<std::uint32_t>(text.size())});
      texts_ += text;
    }
  }
}

/// A cell that is merged over several rows holds for each of them that has any other.
void Sheet::fill_down(const std::vector<std::pair<Address, int>>& merges) {
  const auto put_in_order = [this] {
    if (!std::ranges::is_sorted(cells_, {}, &Cell::address)) {
      std::ranges::stable_sort(cells_, {}, &Cell::address);
    }
  };
  const auto first_from = [this](Address address) {
    return std::ranges::lower_bound(cells_, address, {}, &Cell::address);
  };
  put_in_order();
  std::vector<Cell> copies;
  for (const auto& [first, last_row] : merges) {
    const auto top = first_from(first);
    if (top == cells_.end() || top->address != first) {
      continue;
    }
    for (auto below = first_from({first.first + 1, 0});
         below != cells_.end() && below->address.first <= last_row;
         below = first_from({below->address.first + 1, 0})) {
      copies.push_back({{below->address.first, first.second}, top->start, top->size});
    }
    require_size(cells_.size() + copies.size(), 0);
  }
  cells_.insert(cells_.end(), copies.begin(), copies.end());
  put_in_order();
  cells_.erase(std::unique(cells_.begin(), cells_.end(),
                           [](const Cell& a, const Cell& b) { return a.address == b.address; }),
               cells_.end());
}

bool Sheet::has_table() const {
  int wide_row = -1;
  for (std::size_t i = 1; i < cells_.size(); ++i) {
    if (const int row = cells_[i].address.first; row == cells_[i - 1].address.first) {
      if (wide_row >= 0 && wide_row != row) {
        return true;
      }
      wide_row = row;
    }
  }
  return false;
}

bool Sheet::names_any(const std::set<std::string>& keys) const {
  constexpr int rows_near_top = 30;
  return std::ranges::any_of(cells_, [&](const Cell& cell) {
    return cell.address.first < cells_[0].address.first + rows_near_top &&
           keys.contains(name_key(text_of(cell)));
  });
}

std::string Sheet::lines() const {
  int left = sheet_columns;
  int right = 0;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    left = std::min(left, cells_[i].address.second);
    right = std::max(right, cells_[i].address.second);
    rows += i == 0 || cells_[i].address.first != cells_[i - 1].address.first ? 1 : 0;
    bytes += cells_[i].size;
  }
  require_size(rows * std::max(right - left + 1, 0), bytes);
  std::string lines;
  int line = 0;
  for (auto cell = cells_.begin(); cell != cells_.end();) {
    const int row = cell->address.first;
    lines.append(row - std::exchange(line, row + 1), '\n');
    int column = left;
    for (; cell != cells_.end() && cell->address.first == row; ++cell) {
      lines.append(cell->address.second - std::exchange(column, cell->address.second), '\t');
      lines += '"';
      // With no line end in a cell, a line's number in a message is its row's.
      for (const char letter : text_of(*cell)) {
        lines.append(letter == '"' ? 2 : 1, letter == '\n' || letter == '\r' ? ' ' : letter);
      }
      lines += '"';
    }
    lines.append(right - column, '\t') += '\n';
  }
  return lines;
}

}  // namespace netkiln
