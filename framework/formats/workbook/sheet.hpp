#pragma once

#include <set>

#include "formats/workbook/cell_values.hpp"

namespace netkiln {

/// The filled cells of one sheet.
class Sheet {
 public:
  Sheet(const std::string& workbook, const std::string& part, const CellValues& values);

  bool is_empty() const { return cells_.empty(); }
  /// Whether two rows or more have two cells or more.
  bool has_table() const;
  /// Whether a cell near the top has one of these, as `name_key` gives them.
  bool names_any(const std::set<std::string>& keys) const;
  /// A line for each row from the first, with tabs between the columns that are in use.
  std::string lines() const;

 private:
  /// Both count from 0.
  using Address = std::pair<int, int>;

  struct Cell {
    Address address;
    std::uint32_t start;
    std::uint32_t size;
  };

  static Address address_of(std::string_view reference, const XmlPart& part);
  void read_row(XmlPart& part, int row, const CellValues& values);
  void fill_down(const std::vector<std::pair<Address, int>>& merges);
  void require_size(std::size_t cells, std::size_t bytes) const;
  std::string_view text_of(const Cell& cell) const { return {&texts_[cell.start], cell.size}; }

  std::string workbook_;
  /// Row by row.
  std::vector<Cell> cells_;
  std::string texts_;
};

}  // namespace netkiln
