#include "formats/workbook/workbook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "formats/file_kind.hpp"
#include "formats/spelling.hpp"
#include "formats/workbook/sheet.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

struct SheetEntry {
  std::string name;
  std::string part;
  bool is_visible;
};

/// Where a workbook keeps what.
struct Contents {
  std::vector<SheetEntry> sheets;
  std::string strings;
  std::string styles;
  bool starts_in_1904 = false;
};

Contents read_contents(const std::string& path) {
  Contents contents;
  std::map<std::string, std::string> sheet_parts;
  for (XmlPart links(path, "xl/_rels/workbook.xml.rels"); links.next();) {
    const std::string type = links.attribute("Type");
    const std::string part = (std::filesystem::path("/xl") / links.attribute("Target"))
                                 .lexically_normal()
                                 .relative_path();
    if (type.ends_with("/worksheet")) {
      sheet_parts[links.attribute("Id")] = part;
    } else if (type.ends_with("/sharedStrings")) {
      contents.strings = part;
    } else if (type.ends_with("/styles")) {
      contents.styles = part;
    }
  }
  for (XmlPart book(path, "xl/workbook.xml"); book.next();) {
    if (book.name() == "workbookPr" && book.depth() == 1) {
      const std::string flag = book.attribute("date1904");
      contents.starts_in_1904 = flag == "1" || flag == "true";
    } else if (book.name() == "sheet" && sheet_parts.contains(book.attribute("id"))) {
      const std::string state = book.attribute("state");
      contents.sheets.push_back({book.attribute("name"), sheet_parts[book.attribute("id")],
                                 state.empty() || state == "visible"});
    }
  }
  if (contents.sheets.empty()) {
    throw file_error(path, 0, "this is no Excel workbook with a sheet of cells",
                     "save it as .xlsx, or the sheet as CSV");
  }
  return contents;
}

/// Null if there is none of this name. Excel does not tell names apart by their letter case.
const SheetEntry* sheet_named(const std::vector<SheetEntry>& sheets, const std::string& name) {
  const auto found = std::ranges::find(sheets, folded(trimmed(name)), [](const SheetEntry& sheet) {
    return folded(trimmed(sheet.name));
  });
  return found != sheets.end() ? &*found : nullptr;
}

const SheetEntry& given_sheet(const std::vector<SheetEntry>& sheets, const std::string& wanted,
                              const std::string& path) {
  if (const SheetEntry* named = sheet_named(sheets, wanted)) {
    return *named;
  }
  if (const Index number = position_in(wanted); number >= 1 && number <= std::ssize(sheets)) {
    return sheets[number - 1];
  }
  std::vector<std::string> names(sheets.size());
  std::ranges::transform(sheets, names.begin(), &SheetEntry::name);
  throw InputError::in_option("sheet", fmt::format("{} has no sheet {}", path, in_quotes(wanted)),
                              "give a number from 1, or one of " + some_of(names, 12));
}

}  // namespace

bool is_workbook(const std::string& path) {
  const std::string start = file_start(path);
  if (!start.starts_with("PK\3\4")) {
    return false;
  }
  try {
    ZipStream zip(path, path);
    while (const std::optional<std::string> file = zip.next()) {
      if (file->starts_with("xl/workbook.")) {
        return true;
      }
    }
    return false;
  } catch (const InputError&) {
    // If it started as one, reading it tells of the damage.
    return start.find("xl/") != std::string::npos;
  }
}

SheetText read_sheet(const std::string& path, const TableFormat& given, const TableFormat& usual,
                     const std::vector<std::string>& known) {
  const Contents contents = read_contents(path);
  const std::vector<SheetEntry>& sheets = contents.sheets;
  const SheetEntry* chosen = given.sheet.empty() ? sheet_named(sheets, usual.sheet)
                                                 : &given_sheet(sheets, given.sheet, path);
  const CellValues values(path, contents.strings, contents.styles, contents.starts_in_1904,
                          given.decimal == "comma" ? ',' : '.');
  std::set<std::string> keys;
  std::ranges::transform(known, std::inserter(keys, keys.end()), name_key);
  keys.erase("");
  enum class Fit { none, cells, table, known_table };
  Fit best = Fit::none;
  SheetText text{.is_one_of_several = sheets.size() > 1};
  for (const SheetEntry& entry : sheets) {
    if (best == Fit::known_table || (chosen != nullptr ? &entry != chosen : !entry.is_visible)) {
      continue;
    }
    const Sheet sheet(path, entry.part, values);
    Fit fit = sheet.is_empty() ? Fit::none : Fit::cells;
    if (sheet.has_table()) {
      fit = keys.empty() || sheet.names_any(keys) ? Fit::known_table : Fit::table;
    }
    if (fit > best) {
      best = fit;
      text.name = entry.name;
      text.lines = sheet.lines();
    }
  }
  if (best == Fit::none) {
    throw file_error(path, 0,
                     chosen != nullptr ? "the sheet " + in_quotes(chosen->name) + " is empty"
                                       : "every visible sheet is empty",
                     "choose the one with the table, as dataset.sheet");
  }
  return text;
}

}  // namespace netkiln
