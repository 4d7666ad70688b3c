#include "formats/workbook/workbook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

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
  WorkbookSettings settings;
};

bool is_set(const std::string& flag) { return flag == "1" || flag == "true"; }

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
      contents.settings.starts_in_1904 = is_set(book.attribute("date1904"));
    } else if (book.name() == "calcPr") {
      contents.settings.wants_computing = is_set(book.attribute("fullCalcOnLoad"));
    } else if (book.name() == "sheet" && sheet_parts.contains(book.attribute("id"))) {
      const std::string state = book.attribute("state");
      contents.sheets.push_back({unescaped_cell(book.attribute("name")),
                                 sheet_parts[book.attribute("id")],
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

/// A cover sheet's few pairs of cells are a table too, so a longer one comes before them.
enum class SheetFit { none, cells, short_table, table, short_known_table, known_table };

SheetFit fit_of(const Sheet& sheet, const std::set<std::string>& keys) {
  constexpr Index rows_of_cover = 12;
  const Index rows = sheet.wide_rows();
  if (rows < 2) {
    return sheet.is_empty() ? SheetFit::none : SheetFit::cells;
  }
  if (keys.empty() || sheet.names_any(keys)) {
    return rows > rows_of_cover ? SheetFit::known_table : SheetFit::short_known_table;
  }
  return rows > rows_of_cover ? SheetFit::table : SheetFit::short_table;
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
  Contents contents = read_contents(path);
  contents.settings.decimal_mark = given.decimal == "comma" ? ',' : '.';
  const std::vector<SheetEntry>& sheets = contents.sheets;
  const SheetEntry* chosen = given.sheet.empty() ? sheet_named(sheets, usual.sheet)
                                                 : &given_sheet(sheets, given.sheet, path);
  const CellValues values(path, contents.strings, contents.styles, contents.settings);
  std::set<std::string> keys;
  std::ranges::transform(known, std::inserter(keys, keys.end()), name_key);
  keys.erase("");
  std::map<std::string, const SheetEntry*> unread;
  for (const SheetEntry& entry : sheets) {
    if (chosen != nullptr ? &entry == chosen : entry.is_visible) {
      unread.emplace(folded(entry.part), &entry);
    }
  }
  const SheetEntry* best = nullptr;
  SheetFit best_fit = SheetFit::none;
  std::optional<Sheet> best_sheet;
  const auto could_win = [&](SheetFit fit, const SheetEntry* entry) {
    return fit > best_fit || (fit == best_fit && best != nullptr && entry < best);
  };
  // In the zip file's order, since finding a part means going through all that lie before it.
  ZipStream zip(path, path);
  while (const std::optional<std::string> file = zip.next()) {
    const auto found = unread.extract(folded(*file));
    if (found.empty() || !could_win(SheetFit::known_table, found.mapped())) {
      continue;
    }
    Sheet sheet(zip, *file, values);
    if (const SheetFit fit = fit_of(sheet, keys); could_win(fit, found.mapped())) {
      best = found.mapped();
      best_fit = fit;
      best_sheet = std::move(sheet);
    }
  }
  for (const auto& [part, entry] : unread) {
    if (could_win(SheetFit::known_table, entry)) {
      throw XmlPart(path, part).damage("this sheet is missing");
    }
  }
  if (best == nullptr || !best_sheet) {
    throw file_error(path, 0,
                     chosen != nullptr ? "the sheet " + in_quotes(chosen->name) + " is empty"
                                       : "every visible sheet is empty",
                     "choose the one with the table, as dataset.sheet");
  }
  return {best->name, best_sheet->lines(), sheets.size() > 1};
}

}  // namespace netkiln
