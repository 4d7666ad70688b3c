#pragma once

#include <string>
#include <vector>

#include "formats/workbook/xml_part.hpp"

namespace netkiln {

/// What a workbook keeps apart from its sheets, and needs to say what a cell holds.
class CellValues {
 public:
  /// `strings` and `styles` are the names of those parts, or empty.
  CellValues(const std::string& workbook, const std::string& strings, const std::string& styles,
             bool starts_in_1904, char decimal_mark);

  /// Reads the cell that `sheet` is at, in this row from 1, and writes it as a text table would.
  std::string read(XmlPart& sheet, Index row) const;

 private:
  /// A number is a date or a time only by the way in which it is shown.
  enum class Shown { number, date, time };

  static Shown shown_by(Index format, const std::string& code);
  void read_styles(XmlPart styles);
  std::string number_text(double number, Shown shown) const;

  std::string workbook_;
  /// The shared texts one after another, and where each starts and the last ends.
  std::string strings_;
  std::vector<std::size_t> starts_{0};
  std::vector<Shown> styles_;
  bool starts_in_1904_;
  char decimal_mark_;
};

/// A whole number from 0, or -1.
Index position_in(std::string_view text);

}  // namespace netkiln
