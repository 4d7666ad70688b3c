#include "formats/sniff/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "formats/numbers.hpp"
#include "formats/sniff/header_rows.hpp"
#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"
#include "formats/table/dates.hpp"
#include "formats/table/scan.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

Index filled_cells(const SampleRow& row) {
  return std::ssize(row.cells) - std::ranges::count(row.cells, "");
}

/// A row of dashes, such as underlines a header.
bool is_ruler(const SampleRow& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    return cell.find_first_not_of("-=:") == std::string::npos;
  });
}

/// Tells titles, a header and data apart among a file's first rows.
class HeaderFinder {
 public:
  HeaderFinder(const TableSample& sample, const std::vector<std::string>& known)
      : rows_(sample.rows) {
    for (const std::string& name : known) {
      known_.insert(name_key(name));
    }
    known_.erase("");
    std::vector<Index> filled;
    for (const SampleRow& row : rows_) {
      if (std::ssize(row.cells) == sample.width) {
        filled.push_back(filled_cells(row));
        const auto last = std::find_if(row.cells.rbegin(), row.cells.rend(),
                                       [](const std::string& cell) { return !cell.empty(); });
        width_ = std::max<Index>(width_, row.cells.rend() - last);
      }
    }
    std::ranges::sort(filled);
    usually_filled_ = filled.at(filled.size() / 2);
  }

  /// Without the columns at the end that are empty throughout.
  Index width() const { return width_; }
  const std::set<std::string>& known() const { return known_; }

  /// The first row that is as full as the body. An index column may have no name.
  Index first_full_row() const {
    return std::ranges::find_if(
               rows_,
               [this](const SampleRow& row) {
                 const Index filled = filled_cells(row);
                 return fits(row) && (filled + (row.cells[0].empty() ? 1 : 0) >= usually_filled_ ||
                                      (2 * filled > width_ && names_known(row)));
               }) -
           rows_.begin();
  }

  bool names_known(const SampleRow& row) const {
    const auto is_known = [this](const std::string& cell) {
      return known_.contains(name_key(cell));
    };
    // A name that is a number says little, unless every cell is such a name.
    return std::ranges::any_of(row.cells,
                               [&](auto& cell) { return is_known(cell) && !is_quantity(cell); }) ||
           (known_.size() > 2 &&
            std::ranges::equal(std::set(row.cells.begin(), row.cells.end()), known_));
  }

  /// Above columns of texts, a title can be as full as a row. The known names then show the header.
  Index named_row_from(Index start) const {
    constexpr Index most_title_rows = 20;
    if (known_.empty() || width_ < 2 || start >= std::ssize(rows_) ||
        is_header(start, std::nullopt) == true) {
      return start;
    }
    for (Index row = start + 1; row < std::min(std::ssize(rows_) - 1, most_title_rows); ++row) {
      std::set<std::string> names;
      for (const std::string& cell : rows_[row].cells) {
        names.insert(name_key(cell));
      }
      if (fits(rows_[row]) && (std::ranges::includes(names, known_) ||
                               (names.size() > 1 && std::ranges::includes(known_, names)))) {
        const Contrast own = contrast(row, start - 1);
        return own.numbers + own.recurring == 0 ? row : start;
      }
    }
    return start;
  }

  /// Nothing if the rows cannot tell, unless it is known what is `usual`.
  std::optional<bool> is_header(Index start, std::optional<bool> usual) const {
    if (names_known(rows_[start])) {
      return true;
    }
    if (has_dates_above_numbers(start)) {
      return true;
    }
    const Contrast first = contrast(start, start);
    if (names_by_numbers(start)) {
      return first.numbers < width_ && first.recurring == 0 ? true : usual;
    }
    if (first.texts_above_numbers > 0) {
      return first.texts_above_numbers >= first.numbers ? true : usual;
    }
    if (first.numbers > 0) {
      return false;
    }
    if (first.recurring > 0) {
      return 2 * first.recurring >= width_ ? false : usual;
    }
    // Among columns of categories, a row whose texts never come again names them.
    const bool has_categories =
        start + 1 < std::ssize(rows_) && 2 * contrast(start + 1, start + 1).recurring >= width_;
    return has_categories ? usual.value_or(true) : usual;
  }

  /// With no header, rows above `start` that merely lack values are data too.
  Index first_data_row(Index start) const {
    Index first = start;
    for (; first > 0 && fits(rows_[first - 1]); --first) {
      const Contrast above = contrast(first - 1, start - 1);
      if (above.texts_above_numbers > 0 || above.numbers + above.recurring == 0) {
        break;
      }
    }
    return first;
  }

 private:
  struct Contrast {
    Index numbers = 0;
    Index texts_above_numbers = 0;
    Index recurring = 0;
  };

  bool fits(const SampleRow& row) const {
    return std::ssize(row.cells) >= width_ &&
           std::all_of(row.cells.begin() + width_, row.cells.end(),
                       [](auto& cell) { return cell.empty(); });
  }

  /// As a table with a column for each month has.
  bool has_dates_above_numbers(Index start) const {
    const auto count_dates = [](const SampleRow& row) {
      return std::ranges::count_if(row.cells, [](const std::string& cell) {
        const bool is_packed = (cell.size() == 6 || cell.size() == 8) &&
                               cell.find('.') == cell.npos && plain_number(cell) &&
                               written_date(cell.substr(0, 4) + '-' + cell.substr(4, 2), {}) &&
                               cell >= "19" && cell < "21";
        return is_packed || written_date(cell, {true}) || written_date(cell, {false});
      });
    };
    const Index dates = count_dates(rows_[start]);
    return dates >= 3 && 2 * dates >= width_ && start + 1 < std::ssize(rows_) &&
           2 * count_dates(rows_[start + 1]) < dates && 2 * count_dates(rows_.back()) < dates;
  }

  /// Its numbers count up, as years do, or pandas' names for columns that have none.
  bool counts_up(const SampleRow& row) const {
    std::vector<double> numbers;
    for (const std::string& cell : row.cells) {
      if (const std::optional<double> number = plain_number(cell)) {
        if (cell.find('.') != std::string::npos ||
            (!numbers.empty() && *number != numbers.back() + 1)) {
          return false;
        }
        numbers.push_back(*number);
      }
    }
    const bool are_years = !numbers.empty() && numbers[0] >= 1800 && numbers[0] <= 2100;
    return numbers.size() >= (are_years || row.cells[0].empty() ? 2 : 3) &&
           (are_years || numbers[0] <= 1);
  }

  /// Among rows of small counts, one that counts up is as likely data.
  bool names_by_numbers(Index start) const {
    const auto body = std::span(rows_).subspan(start + 1);
    return counts_up(rows_[start]) && first_data_row(start) == start &&
           std::ranges::none_of(body, [this](auto& row) { return counts_up(row); });
  }

  /// Compares a row's cells with those in the rows after `above`.
  Contrast contrast(Index row, Index above) const {
    Contrast found;
    for (Index column = 0; column < width_ && fits(rows_[row]); ++column) {
      const std::string& cell = rows_[row].cells[column];
      const std::vector<std::string>& last = rows_.back().cells;
      const std::string unit = column < std::ssize(last) ? split_unit(last[column]).unit : "";
      const auto is_number = [&unit](const std::string& text) {
        return is_quantity(text) || (split_unit(text).has_word && split_unit(text).unit == unit);
      };
      if (is_number(cell)) {
        ++found.numbers;
      } else if (!is_missing_number(cell)) {
        Index numbers_over_texts = 0;
        bool recurs = false;
        for (Index other = above + 1; other < std::ssize(rows_); ++other) {
          const auto& cells = rows_[other].cells;
          if (column < std::ssize(cells) && !is_missing_number(cells[column]) &&
              cells != rows_[row].cells) {
            numbers_over_texts += is_number(cells[column]) ? 1 : -1;
            recurs = recurs || cells[column] == cell;
          }
        }
        found.recurring += recurs ? 1 : 0;
        found.texts_above_numbers += numbers_over_texts > 0 && !recurs ? 1 : 0;
      }
    }
    return found;
  }

  const std::vector<SampleRow>& rows_;
  std::set<std::string> known_;
  Index width_ = 0;
  Index usually_filled_ = 0;
};

/// R leaves the column of row names out of the header. It quotes them, and they all differ.
bool name_the_row_names(TableSample& sample) {
  std::vector<SampleRow>& rows = sample.rows;
  if (rows.size() < 2 || std::ssize(rows[0].cells) + 1 != sample.width ||
      std::ranges::any_of(rows[0].cells, is_quantity) || filled_cells(rows[0]) + 1 < sample.width) {
    return false;
  }
  std::set<std::string> names;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const std::string& name = rows[i].cells[0];
    const bool is_name =
        rows[i].starts_with_quote || !is_quantity(name) || name == std::to_string(i);
    if (!is_name || rows[i].cells.back().empty() || !names.insert(name).second) {
      return false;
    }
  }
  // One cell above a table of two columns is more often a title.
  if (sample.width == 2 && !rows[0].starts_with_quote) {
    return false;
  }
  if (!std::ranges::any_of(rows[1].cells, is_quantity) && !rows[0].starts_with_quote) {
    return false;
  }
  rows[0].cells.emplace(rows[0].cells.begin());
  return true;
}

/// NumPy and others write the header as the last line of a comment.
void take_commented_header(TableSample& sample, const std::vector<std::string>& known) {
  const HeaderFinder finder(sample, known);
  const std::vector<std::string>& names = sample.last_comment.cells;
  if (std::ssize(names) != sample.width || finder.first_full_row() > 0) {
    return;
  }
  if (finder.is_header(0, std::nullopt) == false ||
      (finder.names_known(sample.last_comment) && !finder.names_known(sample.rows[0]))) {
    sample.rows.insert(sample.rows.begin(), sample.last_comment);
    --sample.comment_lines;
  }
}

/// The header whose fullest row is at `start`.
HeaderRows header_around(Index start, const std::vector<SampleRow>& rows,
                         const HeaderFinder& finder, const TableFormat& given,
                         const TableFormat& usual) {
  // A model that was trained on the lowest names alone knows its columns by those.
  const std::optional<Index> count =
      !given.header_rows && usual.header_rows == 1 ? 1 : given.header_rows;
  HeaderRows header(rows, start, finder.width(), finder.known());
  if (std::ssize(rows) > start + 1 && is_ruler(rows[start + 1])) {
    header.grow_up(count);
    ++header.bottom;
    return header;
  }
  const std::vector<SkippedRows> data = stated_lines(given.skip_rows, true);
  header.grow_down(count, data);
  header.grow_up(count);
  header.fill_down(count.value_or(1));
  if (header.top < start) {
    // Only from the top does it show that a lower row tells no more columns apart.
    HeaderRows from_top(rows, header.top, finder.width(), finder.known());
    from_top.grow_down(count, data);
    if (from_top.bottom == header.bottom && !from_top.unit_rows.empty()) {
      return from_top;
    }
  }
  return header;
}

/// Nothing if the file has none. `start` is the first full row.
std::optional<HeaderRows> find_header(Index start, const std::vector<SampleRow>& rows,
                                      const HeaderFinder& finder, const TableFormat& given,
                                      const TableFormat& usual, const std::string& path) {
  const std::optional<bool> is_header = finder.is_header(start, usual.header);
  // Groups above names may leave each of the two rows with gaps.
  for (Index top = start - 2; top >= std::max<Index>(start - 3, 0); --top) {
    HeaderRows above = header_around(top, rows, finder, given, usual);
    if (given.header != false && is_header == false && above.bottom == start - 1 &&
        above.name_rows() > 1 && above.names_every_column()) {
      return above;
    }
  }
  std::optional<HeaderRows> header;
  if (given.header.value_or(is_header == true || given.header_rows > 1)) {
    header.emplace(header_around(start, rows, finder, given, usual));
  }
  const Index above = (header ? header->top : finder.first_data_row(start)) - 1;
  if (above >= 0 && above + 1 >= (header ? start : 0) && !finder.names_known(rows[start]) &&
      finder.names_known(rows[above]) && filled_cells(rows[above]) > 1) {
    throw file_error(
        path, rows[above + 1].line,
        fmt::format("this row has {}, but the header above it has {}",
                    counted(std::ssize(rows[above + 1].cells), "cell"), filled_cells(rows[above])),
        "give every column a name, and every row a cell for each");
  }
  if (!header && !given.header && !is_header) {
    throw file_error(path, rows[start].line, "cannot tell whether this line is a header or data",
                     "say which, with dataset.header=true or dataset.header=false; a title goes in "
                     "dataset.skip_rows, "
                     "and two rows of names need dataset.header_rows=2");
  }
  return header;
}

void take_header(const HeaderRows& header, const std::vector<SampleRow>& rows,
                 TableLayout& layout) {
  layout.has_header = true;
  layout.title_rows = header.top;
  for (Index row = header.top; row <= header.bottom; ++row) {
    const auto& [line, cells, starts_with_quote] = rows[row];
    if (std::ranges::count(header.unit_rows, row) > 0) {
      layout.skipped.push_back({line, line, SkippedRows::Reason::units});
    } else {
      layout.first_line = line + 1;
    }
    if (!std::ranges::all_of(cells, is_quantity) && !is_ruler(rows[row])) {
      layout.header_rows.emplace_back(cells.begin() + (layout.has_row_names && row == 0 ? 1 : 0),
                                      cells.end());
    }
  }
  std::ranges::transform(header.names, layout.names.begin(), canonical_text);
}

void sniff_header(TableSample& sample, const TableFormat& given, const TableFormat& usual,
                  const std::vector<std::string>& known, TableLayout& layout) {
  if (given.header != false) {
    layout.has_row_names = name_the_row_names(sample);
    take_commented_header(sample, known);
  }
  const std::vector<SampleRow>& rows = sample.rows;
  const HeaderFinder finder(sample, known);
  // A line that is stated to be kept is no title.
  const std::vector<SkippedRows> kept = stated_lines(given.skip_rows, true);
  const auto is_kept = [&](const SampleRow& row) { return range_with(kept, row.line) != nullptr; };
  const Index full = finder.first_full_row();
  const Index named =
      given.header == false || given.header_rows ? full : finder.named_row_from(full);
  const Index start = std::min<Index>(named, std::ranges::find_if(rows, is_kept) - rows.begin());
  layout.names.resize(finder.width());
  if (const auto header = find_header(start, rows, finder, given, usual, layout.path)) {
    take_header(*header, rows, layout);
  } else {
    layout.title_rows = finder.first_data_row(start);
    layout.first_line = rows[layout.title_rows].line;
  }
  layout.title_rows += sample.comment_lines;
  for (std::size_t i = 0; i < layout.names.size(); ++i) {
    if (layout.names[i].empty()) {
      layout.names[i] = fmt::format("column_{}", i + 1);
    }
  }
}

class WidthSink : public RowSink {
 public:
  explicit WidthSink(Index& widest) : widest_(widest) {}

  void add(const TableRow& row) override { own_ = std::max(own_, std::ssize(row.cells)); }
  bool add_uneven(const TableRow& row) override {
    add(row);
    return true;
  }
  void finish(double /*progress*/) override { widest_ = std::max(widest_, own_); }

 private:
  Index& widest_;
  Index own_ = 0;
};

/// Where each row is a series, the shorter ones may just end. Gives every row of such a sample the
/// cells of the file's longest. One short row alone is more likely cut off.
void fill_up_short_rows(TableSample& sample, TableLayout& layout) {
  constexpr Index least_steps = 8;
  const auto is_series = [](const SampleRow& row) {
    const auto is_number = [](const std::string& cell) {
      return is_missing_number(cell) || written_number_either_way(cell);
    };
    return std::ssize(row.cells) >= least_steps && !written_date(row.cells[0], {}) &&
           !written_date(row.cells[0], {false}) &&
           std::all_of(row.cells.begin() + least_steps / 2, row.cells.end(), is_number);
  };
  std::vector<std::size_t> widths;
  for (const SampleRow& row : sample.rows) {
    if (is_series(row)) {
      widths.push_back(row.cells.size());
    }
  }
  if (2 * widths.size() <= sample.rows.size()) {
    return;
  }
  Index widest = 0;
  TableLayout whole = layout;
  whole.names = {""};
  whole.cell_count = 0;
  scan_rows(whole, false, [&widest] { return std::make_unique<WidthSink>(widest); });
  layout.has_short_rows = std::ssize(widths) - std::ranges::count(widths, widest) > 1;
  if (layout.has_short_rows) {
    sample.width = widest;
    for (SampleRow& row : sample.rows) {
      // The header is told from the rest by its cells, and not by being fuller.
      row.cells.resize(widest, is_series(row) ? "NA" : "");
    }
  }
}

void require_few_columns(const TableLayout& layout) {
  if (layout.cell_count > most_columns) {
    throw file_error(layout.path, 0,
                     counted(layout.cell_count, "column") + " pass the limit of 100,000",
                     "save wide data as npz");
  }
}

}  // namespace

TableLayout sniff_layout(const std::string& path, const TableFormat& given,
                         const TableFormat& usual, const std::vector<std::string>& known,
                         bool is_series) {
  TableLayout layout{.path = path, .skipped = stated_lines(given.skip_rows, false)};
  TableFormat spelling = given;
  if (is_workbook(path)) {
    layout.sheet = std::make_shared<const SheetText>(read_sheet(path, given, usual, known));
    spelling.separator = "tab";
  } else {
    // What the training file was saved as says nothing of a file that is valid UTF-8.
    const bool takes_usual =
        given.encoding.empty() && !usual.encoding.empty() && !is_utf8_file(path);
    layout.encoding = takes_usual ? usual.encoding : given.encoding;
    if (holds_json_records(path)) {
      sniff_json_keys(layout, known);
      require_few_columns(layout);
      return layout;
    }
  }
  TableSample sample = sample_table(layout.reader().next(1 << 20), spelling, usual);
  if (sample.rows.empty()) {
    throw layout.skipped.empty()
        ? file_error(path, 0, "the file is empty", "save the table again")
        : InputError::in_option("skip_rows", "no row is left at the start of " + path,
                                "skip fewer lines");
  }
  layout.separator = sample.separator;
  if (is_series && !layout.sheet) {
    fill_up_short_rows(sample, layout);
  }
  layout.cell_count = sample.width;
  require_few_columns(layout);
  sniff_header(sample, given, usual, known, layout);
  std::ranges::sort(layout.skipped, {}, &SkippedRows::first);
  return layout;
}

}  // namespace netkiln
