#include "formats/workbook/sheet.hpp"

#include <algorithm>
#include <utility>

#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr int sheet_rows = 1 << 20;
constexpr int sheet_columns = 1 << 14;

}  // namespace

Sheet::Sheet(ZipStream& zip, const std::string& part_name, const CellValues& values)
    : workbook_(zip.name()) {
  XmlPart part(zip, part_name);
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
  find_uncomputed();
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
    const auto [text, result, is_total] = values.read(part, row + 1);
    if (!trimmed(text).empty() || result == Result::absent) {
      require_size(cells_.size(), texts_.size() + text.size());
      cells_.push_back({{row, column},
                        static_cast<std::uint32_t>(texts_.size()),
                        static_cast<std::uint32_t>(text.size()),
                        result,
                        is_total});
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
      copies.push_back(*top);
      copies.back().address.first = below->address.first;
    }
    require_size(cells_.size() + copies.size(), 0);
  }
  cells_.insert(cells_.end(), copies.begin(), copies.end());
  put_in_order();
  cells_.erase(std::unique(cells_.begin(), cells_.end(),
                           [](const Cell& a, const Cell& b) { return a.address == b.address; }),
               cells_.end());
}

/// A formula without a result does no harm in a title or in a row of totals, where it stays empty.
void Sheet::find_uncomputed() {
  // A 0 is a true result in a column whose other formulas have theirs.
  std::set<int> computed_columns;
  for (const Cell& cell : cells_) {
    if (cell.result == Result::computed) {
      computed_columns.insert(cell.address.second);
    }
  }
  bool is_in_table = false;
  int title_row = -1;
  for (auto cell = cells_.begin(); cell != cells_.end() && uncomputed_row_ < 0;) {
    const int row = cell->address.first;
    int filled = 0;
    int uncomputed = 0;
    int totals = 0;
    bool has_number = false;
    for (; cell != cells_.end() && cell->address.first == row; ++cell) {
      if (cell->result == Result::absent || (cell->result == Result::placeholder &&
                                             !computed_columns.contains(cell->address.second))) {
        cell->size = 0;
        ++uncomputed;
        totals += cell->is_total ? 1 : 0;
      } else {
        ++filled;
        has_number = has_number || plain_number(text_of(*cell));
      }
    }
    is_in_table = is_in_table || filled > 1 || has_number;
    if (uncomputed > 0 && !is_in_table && title_row < 0) {
      title_row = row;
    } else if (is_in_table && uncomputed > (has_number ? 0 : totals)) {
      uncomputed_row_ = row;
    }
  }
  if (!is_in_table) {
    uncomputed_row_ = title_row;
  }
}

Index Sheet::wide_rows() const {
  Index count = 0;
  int last = -1;
  for (std::size_t i = 1; i < cells_.size(); ++i) {
    if (const int row = cells_[i].address.first; row == cells_[i - 1].address.first) {
      count += std::exchange(last, row) != row ? 1 : 0;
    }
  }
  return count;
}

bool Sheet::names_any(const std::set<std::string>& keys) const {
  constexpr int rows_near_top = 30;
  return std::ranges::any_of(cells_, [&](const Cell& cell) {
    return cell.address.first < cells_[0].address.first + rows_near_top &&
           keys.contains(name_key(text_of(cell)));
  });
}

std::string Sheet::lines() const {
  if (uncomputed_row_ >= 0) {
    throw file_error(
        workbook_, uncomputed_row_ + 1, "this row has a formula whose result was never computed",
        "open the workbook in a spreadsheet program, recalculate it, and save it again");
  }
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
      char previous = 0;
      for (const char letter : text_of(*cell)) {
        if (letter != '\n' || previous != '\r') {
          lines.append(letter == '"' ? 2 : 1, letter == '\n' || letter == '\r' ? ' ' : letter);
        }
        previous = letter;
      }
      lines += '"';
    }
    lines.append(right - column, '\t') += '\n';
  }
  return lines;
}

}  // namespace netkiln
