#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/workbook/xml_part.hpp"

namespace netkiln {

struct CellValue {
  /// As a text table would write it.
  std::string text;
  /// `placeholder` is the 0 that a program may write for a result which it cannot compute.
  enum class Result : std::uint8_t { typed, computed, placeholder, absent } result = Result::typed;
  /// Its formula sums or averages cells of its own sheet.
  bool is_total = false;
};

/// How a workbook's cells are to be taken.
struct WorkbookSettings {
  bool starts_in_1904 = false;
  /// Its writer asks whoever opens it to compute every formula.
  bool wants_computing = false;
  char decimal_mark = '.';
};

/// What a workbook keeps apart from its sheets, and needs to say what a cell holds.
class CellValues {
 public:
  /// `strings` and `styles` are the names of those parts, or empty.
  CellValues(const std::string& workbook, const std::string& strings, const std::string& styles,
             WorkbookSettings settings);

  /// Reads the cell that `sheet` is at, in this row from 1.
  CellValue read(XmlPart& sheet, Index row) const;

 private:
  /// A number is a date, a time or a duration only by the way in which it is shown.
  enum class Shown { number, date, time, duration };

  static Shown shown_by(Index format, const std::string& code);
  void read_styles(XmlPart styles);
  std::string text_of(std::string value, const std::string& type, Index style, const XmlPart& sheet,
                      Index row) const;
  std::string number_text(double number, Shown shown) const;

  /// The shared texts one after another, and where each starts and the last ends.
  std::string strings_;
  std::vector<std::size_t> starts_{0};
  std::vector<Shown> styles_;
  WorkbookSettings settings_;
};

/// Decodes `_x000B_` and its like, which stand for the characters that XML cannot hold.
std::string unescaped_cell(std::string_view text);

/// A whole number from 0, or -1.
Index position_in(std::string_view text);

}  // namespace netkiln
