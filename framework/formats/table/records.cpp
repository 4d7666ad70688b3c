#include "formats/table/records.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"

namespace netkiln {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// How far a cell that starts with a quote may reach.
enum class Reach {
  /// To its closing quote on any line, if every quote before that one is doubled.
  lines,
  /// The same within its line.
  line,
  /// To the first quote of its line that ends a cell, whatever quotes come before.
  loosely
};

/// Splits one row at a time. The text ends with a line end.
class RowSplitter {
 public:
  RowSplitter(std::string_view text, char separator)
      : text_(text),
        in_runs_(separator == ' ' || separator == runs_of_tabs),
        separator_(separator == runs_of_tabs ? '\t' : separator) {
    for (const char c : {separator_, '\r', '\n', separator == ' ' ? '\t' : '\n'}) {
      ends_cell_.at(static_cast<unsigned char>(c)) = true;
    }
  }

  std::vector<std::string_view> cells;
  bool has_stray_quote = false;
  /// A quote ran to the end of the text.
  bool is_open = false;
  /// The first cell that has a line end within its quotes, or -1.
  Index long_cell = -1;

  /// Returns where the next row starts.
  std::size_t split(std::size_t at, Reach reach) {
    cells.clear();
    unescaped_.clear();
    has_stray_quote = is_open = false;
    long_cell = -1;
    for (;; ++at) {
      while (text_[at] == ' ' || (text_[at] == '\t' && (in_runs_ || separator_ != '\t'))) {
        ++at;
      }
      if (ends_line(at) && (in_runs_ || cells.empty())) {
        break;
      }
      at = text_[at] == '"' && separator_ != plain_lines ? take_quoted(at, reach) : take_plain(at);
      if (ends_line(at)) {
        break;
      }
    }
    return at + (text_.substr(at, 2) == "\r\n" ? 2 : 1);
  }

 private:
  bool ends_line(std::size_t at) const { return text_[at] == '\n' || text_[at] == '\r'; }
  bool ends_cell(std::size_t at) const { return ends_cell_[static_cast<unsigned char>(text_[at])]; }

  void add(std::string_view cell) {
    const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
    const bool is_tight = !cell.empty() && is_visible(cell.front()) && is_visible(cell.back());
    cells.push_back(is_tight ? cell : trimmed(cell));
  }

  std::size_t plain_end(std::size_t at) const {
    while (!ends_cell(at)) {
      ++at;
    }
    return at;
  }

  std::size_t take_plain(std::size_t start) {
    const std::size_t end = plain_end(start);
    add(text_.substr(start, end - start));
    return end;
  }

  /// Where the cell ends if nothing but blanks follow this quote.
  std::size_t end_after(std::size_t quote) const {
    std::size_t at = quote + 1;
    while (!ends_cell(at) && (text_[at] == ' ' || text_[at] == '\t')) {
      ++at;
    }
    return ends_cell(at) ? at : nowhere;
  }

  std::size_t closing_quote(std::size_t start, Reach reach) {
    const char* marks = reach == Reach::lines ? "\"" : "\"\r\n";
    std::size_t at = text_.find_first_of(marks, start + 1);
    while (at != nowhere && text_[at] == '"') {
      const bool is_doubled = text_[at + 1] == '"';
      if (!is_doubled && (reach != Reach::loosely || end_after(at) != nowhere)) {
        return end_after(at) != nowhere ? at : nowhere;
      }
      at = text_.find_first_of(marks, at + (is_doubled ? 2 : 1));
    }
    is_open = is_open || at == nowhere;
    return nowhere;
  }

  std::size_t take_quoted(std::size_t start, Reach reach) {
    const std::size_t quote = closing_quote(start, reach);
    if (quote == nowhere) {
      has_stray_quote = true;
      return take_plain(start);
    }
    std::string_view cell = text_.substr(start + 1, quote - start - 1);
    if (long_cell < 0 && cell.find_first_of("\r\n") != nowhere) {
      long_cell = std::ssize(cells);
    }
    if (cell.find('"') != nowhere) {
      replace_every(unescaped_.emplace_back(cell), "\"\"", "\"");
      cell = unescaped_.back();
    }
    add(cell);
    return end_after(quote);
  }

  std::string_view text_;
  bool in_runs_;
  char separator_;
  std::array<bool, 256> ends_cell_{};
  std::deque<std::string> unescaped_;
};

/// Whether the lines of a row are rows of their own, which only happen to start and end with a
/// quote: each has every cell, and they look alike.
bool are_rows(std::string_view lines, char separator, Index width, Index long_cell) {
  RowSplitter first(lines, separator);
  RowSplitter other(lines, separator);
  std::size_t at = first.split(0, Reach::line);
  // Prose may well have one comma in each line.
  bool is_telling = width > 2 || separator == '\t';
  while (at < lines.size() && std::ssize(first.cells) == width) {
    at = other.split(at, Reach::line);
    if (!other.cells.empty() && std::ssize(other.cells) != width) {
      return false;
    }
    for (Index i = 0; i < std::ssize(other.cells); ++i) {
      if (i != long_cell && is_quantity(first.cells[i])) {
        if (!is_quantity(other.cells[i]) && !is_missing_number(other.cells[i])) {
          return false;
        }
        is_telling = true;
      }
      is_telling = is_telling || (i != long_cell && first.cells[i] == other.cells[i]);
    }
  }
  return is_telling && std::ssize(first.cells) == width;
}

}  // namespace

TextChunk split_rows(const TextChunk& chunk, char separator, Index width,
                     const std::function<void(const TableRow&)>& visit,
                     const std::function<void(Index)>& visit_empty, bool blank_is_row) {
  const std::string_view text = chunk.text;
  RowSplitter row(text, separator);
  Index line = chunk.first_line;
  Index wanted = width;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = row.split(at, separator == whole_lines ? Reach::line : Reach::lines);
    if (row.is_open && !chunk.is_last && std::ssize(text) - Index(at) < longest_row_bytes) {
      return {chunk.text.substr(at), line};
    }
    if (row.long_cell >= 0 &&
        are_rows(text.substr(at, end - at), separator, wanted, row.long_cell)) {
      end = row.split(at, Reach::line);
    }
    if (row.has_stray_quote && wanted > 0 && std::ssize(row.cells) != wanted) {
      end = row.split(at, Reach::loosely);
    }
    // The reader adds a line end to every file, which makes no line if it had one.
    const bool is_added = chunk.is_last && at + 1 == text.size();
    if (!std::ranges::all_of(row.cells, &std::string_view::empty)) {
      visit({line, row.cells, text.substr(at), text.substr(end), row.has_stray_quote});
      wanted = width > 0 ? width : std::ssize(row.cells);
    } else if (visit_empty && (!row.cells.empty() || (blank_is_row && !is_added))) {
      visit_empty(line);
    }
    for (; at < end; ++line) {
      at = row.long_cell < 0 ? end : line_end(chunk.text, at);
    }
  }
  return {"", line};
}

}  // namespace netkiln
