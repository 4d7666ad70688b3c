#pragma once

#include <set>

#include "formats/workbook/cell_values.hpp"

namespace netkiln {

/// The filled cells of one sheet.
class Sheet {
 public:
  /// Reads the part that `zip` is at.
  Sheet(ZipStream& zip, const std::string& part, const CellValues& values);

  bool is_empty() const { return cells_.empty(); }
  /// How many rows have two cells or more.
  Index wide_rows() const;
  /// Whether a cell near the top has one of these, as `name_key` gives them.
  bool names_any(const std::set<std::string>& keys) const;
  /// A line for each row from the first, with tabs between the columns that are in use.
  /// Throws InputError if a formula in the table has no result.
  std::string lines() const;

 private:
  /// Both count from 0.
  using Address = std::pair<int, int>;
  using Result = CellValue::Result;

  struct Cell {
    Address address;
    std::uint32_t start;
    std::uint32_t size;
    Result result;
    bool is_total;
  };

  static Address address_of(std::string_view reference, const XmlPart& part);
  void read_row(XmlPart& part, int row, const CellValues& values);
  void fill_down(const std::vector<std::pair<Address, int>>& merges);
  void find_uncomputed();
  void require_size(std::size_t cells, std::size_t bytes) const;
  std::string_view text_of(const Cell& cell) const { return {&texts_[cell.start], cell.size}; }

  std::string workbook_;
  /// Row by row.
  std::vector<Cell> cells_;
  std::string texts_;
  int uncomputed_row_ = -1;
};

}  // namespace netkiln
