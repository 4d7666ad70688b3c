#pragma once

#include <netkiln/formats.hpp>

// liborcus, the one reader that Debian has, drops the texts that are kept within cells and moves
// the dates of a workbook that counts from 1904, both without a word (0.17). So libarchive and
// libxml2 read the parts, and the files here say what their elements mean.

namespace netkiln {

/// One sheet of a workbook as a text table.
struct SheetText {
  std::string name;
  /// One for each row, with tabs between the cells.
  std::string lines;
  /// The workbook has others.
  bool is_one_of_several = false;
};

bool is_workbook(const std::string& path);

/// The sheet that is `given`, or else the `usual` one if there is such. Failing both, the first
/// visible one with a table: with one of the `known` names if any has, and longer than a cover
/// sheet's if any is. Throws InputError.
SheetText read_sheet(const std::string& path, const TableFormat& given, const TableFormat& usual,
                     const std::vector<std::string>& known);

}  // namespace netkiln
