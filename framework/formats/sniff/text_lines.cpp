#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>
#include <set>

#include "formats/sniff/layout.hpp"
#include "formats/spelling.hpp"
#include "formats/table/records.hpp"
#include "support/messages.hpp"

namespace netkiln {

std::optional<TableLayout> layout_of_texts(const std::string& path, const std::string& encoding,
                                           const std::string& column) {
  constexpr char no_separator = '\x1F';
  constexpr Index most_title_lines = 10;
  const TextChunk start = TextReader(path, encoding).next(1 << 16);
  const auto names_it = [key = name_key(column)](std::string_view cell) {
    return name_key(cell) == key;
  };
  TableLayout layout{.path = path,
                     .encoding = encoding,
                     .separator = no_separator,
                     .names = {column},
                     .cell_count = 1,
                     .keeps_empty_rows = true};
  Index rows = 0;
  Index sentences = 0;
  std::string first_word;
  split_rows(start, no_separator, 1, [&](const TableRow& row) {
    const bool is_word =
        row.cells[0].find_first_of(" ,;\t|") == std::string_view::npos && is_ascii(row.cells[0]);
    sentences += is_word ? 0 : 1;
    if (row.line == 1 && is_word) {
      first_word = row.cells[0];
    }
    if (rows++ == 0 && names_it(row.cells[0])) {
      layout.has_header = true;
      layout.first_line = row.line + 1;
    }
  });
  for (const char separator : layout.has_header ? "" : std::string_view(",;\t|")) {
    bool has_header = false;
    // Sentences have commas too, but with a space after each, and not as many in every one.
    bool is_spaced = separator == ',' || separator == ';';
    std::set<std::size_t> widths;
    split_rows(start, separator, 0, [&](const TableRow& row) {
      has_header = has_header || (row.line <= most_title_lines && row.cells.size() > 1 &&
                                  std::ranges::any_of(row.cells, names_it));
      is_spaced = is_spaced && row.text.substr(row.text.find(separator) + 1).starts_with(' ');
      widths.insert(row.cells.size());
    });
    if (has_header || (widths.size() == 1 && !widths.contains(1) && !is_spaced)) {
      return std::nullopt;
    }
  }
  // A table of one column may call it anything.
  const std::string name = folded(path.ends_with(".gz") ? path.substr(0, path.size() - 3) : path);
  if (!layout.has_header && (name.ends_with(".csv") || name.ends_with(".tsv")) &&
      !first_word.empty() && 2 * sentences >= rows) {
    note(fmt::format("took {} for the header of {}; if it is a text, give the file the ending .txt",
                     in_quotes(first_word), path));
    layout.has_header = true;
    layout.first_line = 2;
  }
  if (!layout.has_header) {
    layout.separator = name.ends_with(".txt") ? plain_lines : whole_lines;
  }
  return rows > 0 ? std::optional(layout) : std::nullopt;
}

}  // namespace netkiln
