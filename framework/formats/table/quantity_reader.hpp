#pragma once

#include <cmath>

#include "formats/numbers.hpp"
#include "formats/table/cells.hpp"
#include "formats/table/plan.hpp"

namespace netkiln {

/// Reads the cells of columns that are not text. Throws InputError for one that does not fit.
class QuantityReader {
 public:
  QuantityReader(const std::string& path, const MissingMarks& missing)
      : path_(path), missing_(missing) {}

  /// NaN for a missing value.
  double read(std::string_view cell, const ColumnSchema& column, Index line) const {
    // The usual case, inlined: it is a third of the time of reading a large table.
    if (column.kind == Column::Kind::number && column.unit.empty() &&
        (column.decimal_comma == false || cell.find('.') == std::string_view::npos)) {
      if (const std::optional<double> number = plain_number(cell); number && fits(cell, column)) {
        return missing_.lists(*number) ? NAN : *number;
      }
    }
    return read_slowly(cell, column, line);
  }

 private:
  /// False for a number that the survey did not foresee, which must then see every row.
  static bool fits(std::string_view number, const ColumnSchema& column) {
    return (column.is_wide || number.size() < 8 || !has_many_digits(number)) &&
           (!column.is_guessed || number[0] != '0' || !has_leading_zero(number));
  }

  double read_slowly(std::string_view cell, const ColumnSchema& column, Index line) const;
  static std::optional<double> number(std::string_view cell, const ColumnSchema& column);
  InputError refusal(std::string_view cell, const ColumnSchema& column, Index line) const;

  const std::string& path_;
  const MissingMarks& missing_;
};

}  // namespace netkiln
